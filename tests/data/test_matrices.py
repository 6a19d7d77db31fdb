import gzip
import io
import pickle
import struct
import zipfile

import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse

from sparsenmf import InputError
from sparsenmf.data import delimited, matrix
from sparsenmf.data.matrices import read_matrix
from sparsenmf.data.matrix import Matrix
from sparsenmf.data.orientation import orient

VALUES = np.array([[1.5, 0, 30], [4, 2.25, 0.5], [7, 1000.5, 3]])
ROWS, COLUMNS = ["a", "b b", "Ç"], ["x", "y", "z"]
CLEAN = "gene,x,y,z\na,1.5,0,30\nb b,4,2.25,0.5\nÇ,7,1000.5,3\n"


@pytest.fixture
def read_text(tmp_path):
    def read(text, **options):
        path = tmp_path / "table.CSV"
        path.write_bytes(text.encode())
        return read_matrix(path, **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";").replace(".", ",").replace("1000", "1.000"),
        CLEAN.replace("1000.5", '"1,000.5"'),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "Counts by gene\n\n" + CLEAN.replace("\n", "\n,,,\n"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.removeprefix("gene"),
        "Counts\n," + CLEAN.replace("\n", "\n,"),
        "# made by; a program\n" * 80 + CLEAN.replace("\nÇ", "\n# checked\nÇ"),
        "# as, wide, as, this\n#" + CLEAN,
        "Date:,2020-01-02,,\nOperator:,Al,,\n" + CLEAN,
        CLEAN.removeprefix("gene,"),
        "x,y,z,gene\n1.5,0,30,a\n4,2.25,0.5,b b\n7,1000.5,3,Ç\n",
    ],
)
def test_tables_as_people_save_them_read_like_the_clean_one(read_text, text):
    matrix = read_text(text)
    np.testing.assert_array_equal(matrix.values, VALUES)
    assert (matrix.row_names, matrix.column_names) == (ROWS, COLUMNS)


@pytest.mark.parametrize("index", [None, ROWS])
@pytest.mark.parametrize("columns", [None, COLUMNS])
def test_whatever_pandas_writes_comes_back(read_text, index, columns):
    frame = pd.DataFrame(VALUES, index, columns)
    matrix = read_text(frame.to_csv())
    np.testing.assert_array_equal(matrix.values, VALUES)
    assert matrix.row_names == list(map(str, frame.index))
    assert matrix.column_names == list(map(str, frame.columns))
    bare = read_text(frame.to_csv(index=bool(index), header=bool(columns)))
    np.testing.assert_array_equal(bare.values, VALUES)
    assert (bare.row_names, bare.column_names) == (index, columns)


@pytest.mark.parametrize("header", ["", "x y z"])
def test_whatever_savetxt_writes_comes_back(tmp_path, header):
    np.savetxt(tmp_path / "m.txt", VALUES, header=header)
    matrix = read_matrix(tmp_path / "m.txt")
    np.testing.assert_array_equal(matrix.values, VALUES)
    assert matrix.column_names == (header.split() or None)


@pytest.mark.parametrize(
    ("text", "left_out"),
    [
        (CLEAN + "Total,12.5,1002.75,33.5\n", "row of totals"),
        ("g,x,y,z,Sum\na,1.5,0,30,31.5\nb,4,2.25,0.5,6.75\nc,7,1000.5,3,1010.5", "column of tot"),
        ("g,x,y,z,note\na,1.5,0,30,ok\nb,4,2.25,0.5,\nc,7,1000.5,3,odd", "column 5 ('note')"),
        (CLEAN + "Source: our lab, 2020\nchecked\n", "text from row 5"),
        (CLEAN + "\nDraft,,,\n", "text from row 6"),
        (CLEAN + "__no_feature,900,800,700\n", "unassigned reads in row 5"),
    ],
)
def test_totals_and_remarks_are_left_out_and_listed(read_text, text, left_out):
    read = read_text(text)
    np.testing.assert_array_equal(read.values, VALUES)
    assert left_out in read.left_out[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("2.25", ""), r"row 3 \('b b'\), column 3 \('y'\): the cell is empty"),
        (CLEAN.replace(",0.5", ""), r"row 3 \('b b'\), column 4 \('z'\): the cell is empty"),
        ("Title\n\n" + CLEAN.replace("30", "-30"), r"row 4 \('a'\), column 4 .*-30 is negative"),
        (CLEAN.replace("2.25", "NaN"), "row 3 .*column 3 .*not a finite number"),
        (CLEAN.replace("2.25", "2,25"), "row 3 has 5 cells"),
        (",5,2\n4,1,6\n3,8,2\n", "row 1, column 1: the cell is empty"),
        ("#REF!,5,2\n4,1,6\n3,8,2\n", "row 1, column 1: '#REF!'"),
        ("x,y,z\n5,2,10%\n4,1,20%\n", "row 2, column 3 .*'10%'"),
        (CLEAN + "d\n", r"row 5 \('d'\), column 2 .*empty"),
        (CLEAN.replace("b b,4,2.25,0.5", "b b"), r"row 3 \('b b'\), column 2 .*empty"),
        (",,g,x,y\n,,a,1,2\n,,b,3,-4\n", r"row 3 \('b'\), column 5 \('y'\)"),
        ("x,y,z\n", "no rows of numbers"),
        ("", "no rows of numbers"),
        ("x,y\na,b\nc,d\n", "no column of numbers"),
    ],
)
def test_faults_in_a_table_are_placed(read_text, text, message):
    with pytest.raises(InputError, match=rf"table\.CSV.*{message}"):
        read_text(text)


def test_numbers_that_may_be_names_need_a_flag(read_text):
    years = "town,2019,2020,2021\na,5,1,3\nb,2,8,1\n"
    with pytest.raises(InputError, match="--header or --no-header"):
        read_text(years)
    assert read_text(years, header=True).column_names == ["2019", "2020", "2021"]
    assert read_text(years, header=False).values.shape == (3, 3)

    wavelengths = "nm,p,q\n400,5,1\n410,2,8\n420,3,3\n430,9,1\n"
    with pytest.raises(InputError, match="--row-names or --no-row-names"):
        read_text(wavelengths)
    assert read_text(wavelengths, row_names=True).row_names == ["400", "410", "420", "430"]
    assert read_text(wavelengths, row_names=False).values.shape == (4, 3)


@pytest.mark.parametrize(
    "text",
    [
        "sample,4000,3998,3996\na,5,1,3\nb,2,8,1\n",
        "town,2019,2020,2021\na,1,2,7\nb,2,8,9\n",
        "town,2019,2020\na,5,1\nb,2,8\n",
        "gene,0,1,2,4,8,24\na,5,1,3,3,0,2\nb,2,8,1,4,4,1\n",
        "cm,p,q\n430,5,1\n420,2,8\n410,3,3\n400,9,1\n",
    ],
)
def test_no_axis_is_silently_taken_for_data(read_text, text):
    with pytest.raises(InputError, match=r"may be .* names or data"):
        read_text(text)


def test_numbered_identifiers_are_names(read_text):
    assert read_text("Gene ID,x,y\n17,5,1\n4,2,8\n").row_names == ["17", "4"]


def test_a_name_does_not_pick_the_decimal_mark(read_text):
    matrix = read_text("Nr;x;y\n1.1;1,250;2,500\n1.2;0,125;4,750\n", row_names=True)
    np.testing.assert_array_equal(matrix.values, [[1.25, 2.5], [0.125, 4.75]])
    with pytest.raises(InputError, match="may be a fraction"):
        read_text("Nr;x;y\n1.1;1,250;2,500\n1.2;3,125;4,750\n", row_names=True)


def test_a_matrix_that_rises_everywhere_is_data(read_text):
    values = np.arange(30).reshape(5, 6)
    text = pd.DataFrame(values).to_csv(index=False, header=False)
    np.testing.assert_array_equal(read_text(text).values, values)


def write_hdf5(node, name, values, sparse_keys, **attributes):
    if scipy.sparse.issparse(values):
        item = node.create_group(name)
        item.update(zip(sparse_keys, [values.data, values.indices, values.indptr], strict=True))
    else:
        item = node.create_dataset(name, data=values, compression="gzip")
    item.attrs.update(attributes)


def write_mat_73(path, values):
    is_sparse = scipy.sparse.issparse(values)
    with h5py.File(path, "w", userblock_size=512) as file:
        stored, rows = (values, {"MATLAB_sparse": len(VALUES)}) if is_sparse else (values.T, {})
        write_hdf5(
            file, "x", stored, ["data", "ir", "jc"], MATLAB_class=np.bytes_("double"), **rows
        )
        write_hdf5(file, "words", np.ones((4, 4), "u2"), [], MATLAB_class=np.bytes_("char"))
        file.create_group("#refs#")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def write_h5ad(path, values, **layers):
    with h5py.File(path, "w") as file:
        for name, array in {"X": values, **{f"layers/{k}": v for k, v in layers.items()}}.items():
            kind = {"encoding-type": f"{getattr(array, 'format', '')}_matrix", "shape": array.shape}
            write_hdf5(file, name, array, ["data", "indices", "indptr"], **kind)
        file["obs/_index"], file["var/gene/values"] = ROWS, COLUMNS
        file["obs"].attrs["_index"], file["var"].attrs["_index"] = "_index", "gene"


def write_mtx(path, values):
    with (gzip.open if path.suffix == ".gz" else open)(path, "wb") as file:
        scipy.io.mmwrite(file, values)


WRITERS = {
    "m73.mat": write_mat_73,
    "sparse73.mat": lambda path, values: write_mat_73(path, scipy.sparse.csc_array(values)),
    "m.h5ad": write_h5ad,
    "sparse_rows.h5ad": lambda path, values: write_h5ad(path, scipy.sparse.csr_array(values)),
    "sparse_columns.h5ad": lambda path, values: write_h5ad(path, scipy.sparse.csc_array(values)),
    "m.mtx": write_mtx,
    "sparse.mtx": lambda path, values: write_mtx(path, scipy.sparse.coo_array(values)),
    "sparse.mtx.gz": lambda path, values: write_mtx(path, scipy.sparse.coo_array(values)),
    "m.npy": np.save,
    "m.npz": lambda path, values: np.savez(path, x=values, labels=np.arange(3), note="text"),
    "sparse.npz": lambda path, values: scipy.sparse.save_npz(path, scipy.sparse.csr_array(values)),
    "m.mat": lambda path, values: scipy.io.savemat(path, {"x": values, "y": [1, 2], "s": "text"}),
    "sparse.mat": lambda path, values: scipy.io.savemat(
        path, {"x": scipy.sparse.csc_array(values)}
    ),
}


@pytest.mark.parametrize("name", WRITERS)
def test_binary_formats(tmp_path, monkeypatch, name):
    path = tmp_path / name
    WRITERS[name](path, VALUES)
    values = read_matrix(path).values
    assert scipy.sparse.issparse(values) == name.startswith("sparse")
    np.testing.assert_array_equal(scipy.sparse.csr_array(values).toarray(), VALUES)

    with monkeypatch.context() as patch:
        patch.setattr(matrix, "MAX_CELLS", 8)
        patch.setattr(matrix, "MAX_NONZEROS", 7)
        with pytest.raises(InputError, match=r"(3 x 3|8 non-zero) cells, over the limit"):
            read_matrix(path)

    whole = path.read_bytes()
    for length in (0, 10, len(whole) // 2):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match=name):
            read_matrix(path)

    WRITERS[name](path, np.where(VALUES == 0.5, -2, VALUES))
    with pytest.raises(InputError, match=r"row 2, column 3 .*-2 is negative"):
        read_matrix(path)


def test_a_huge_array_is_refused_from_its_header_alone(tmp_path):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    )
    with zipfile.ZipFile(tmp_path / "m.npz", "w") as archive:
        archive.writestr("x.npy", header.getvalue())
    with pytest.raises(InputError, match="over the limit"):
        read_matrix(tmp_path / "m.npz")


def test_long_text_is_refused_unread(read_text, monkeypatch):
    monkeypatch.setattr(delimited, "MAX_TEXT_BYTES", 10)
    with pytest.raises(InputError, match="over the limit"):
        read_text(CLEAN)


def test_several_arrays_need_a_name(tmp_path):
    path = tmp_path / "m.mat"
    scipy.io.savemat(path, {"train": VALUES, "test": VALUES[:2]})
    with pytest.raises(InputError, match=r"train \(3 x 3\), test \(2 x 3\).*--variable"):
        read_matrix(path)
    with pytest.raises(InputError, match="Did you mean 'test'"):
        read_matrix(path, variable="tset")
    assert read_matrix(path, variable="test").values.shape == (2, 3)


def test_pickles_are_never_loaded(tmp_path, monkeypatch):
    objects = VALUES.astype(object)
    np.save(tmp_path / "objects.npy", objects)
    np.savez(tmp_path / "objects.npz", x=objects)
    (tmp_path / "renamed.npy").write_bytes(pickle.dumps(VALUES))
    for name in ("load", "loads"):
        monkeypatch.setattr(pickle, name, lambda *_, **__: pytest.fail("a pickle was loaded"))
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match="plain"):
            read_matrix(path)


@pytest.mark.parametrize(
    ("values", "message"),
    [(np.ones(4), "shape"), (np.ones((0, 3)), "shape"), (VALUES * 1j, "magnitudes")],
)
def test_arrays_that_are_no_real_matrix(tmp_path, values, message):
    np.save(tmp_path / "m.npy", values)
    with pytest.raises(InputError, match=message):
        read_matrix(tmp_path / "m.npy")


def test_stacks_of_images_keep_each_image_whole():
    images = np.random.default_rng(0).random((7, 3, 4))
    from_numpy = orient(Matrix(images), "rows")
    from_matlab = orient(Matrix(images.transpose(1, 2, 0), order="F"), "columns", (3, 4))
    for data in (from_numpy, from_matlab):
        fifth = data.values[:, 5].reshape(data.image_shape, order=data.pixel_order)
        np.testing.assert_array_equal(fifth, images[5])
    with pytest.raises(InputError, match="12 pixels, but a sample has 7"):
        orient(Matrix(images), "columns", (3, 4))


def test_a_large_sparse_matrix_is_read_and_turned_without_its_zeros(tmp_path):
    path = tmp_path / "m.mtx"
    header = "%%MatrixMarket matrix coordinate real general\n"
    path.write_text(header + "1000000 100000 3\n999999 5 2.5\n1 100000 1\n1 100000 3\n")
    values = orient(read_matrix(path), "rows").values
    assert values.shape == (100_000, 1_000_000)
    assert dict(values.todok()) == {(4, 999_998): 2.5, (99_999, 0): 4}
    for sizes in ("9 9 300000000", "9000000000 9 1"):
        path.write_text(header + sizes + "\n1 1 1\n")
        with pytest.raises(InputError, match="over the limit"):
            read_matrix(path)


@pytest.mark.parametrize("entry", ["integer 2.5", "integer 1e+05", "real 2,5"])
def test_a_matrix_market_entry_is_never_read_in_part(tmp_path, entry):
    field, number = entry.split()
    text = f"%%MatrixMarket matrix coordinate {field} general\n% by me, v1.0\n2 2 1\n1 1 {{}}\n"
    (tmp_path / "m.mtx").write_text(text.format(number))
    with pytest.raises(InputError, match=r"commas|'integer' to 'real'"):
        read_matrix(tmp_path / "m.mtx")
    (tmp_path / "m.mtx").write_text(text.format("7 ").rstrip("\n"))
    assert read_matrix(tmp_path / "m.mtx").values.sum() == 7


def test_a_symmetric_matrix_market_file_is_mirrored_and_never_doubled(tmp_path):
    path, header = tmp_path / "m.mtx", "%%MatrixMarket matrix coordinate real symmetric\n"
    for entry in ("2 1 3", "1 2 3"):
        path.write_text(f"{header}2 2 2\n1 1 5\n{entry}\n")
        np.testing.assert_array_equal(read_matrix(path).values.toarray(), [[5, 3], [3, 0]])
    path.write_text(f"{header}2 2 3\n1 1 5\n2 1 3\n1 2 3\n")
    with pytest.raises(InputError, match=r"m\.mtx lists a cell twice.*'general'"):
        read_matrix(path)


@pytest.mark.parametrize(("prefix", "kind"), [("", "features"), ("GSM1_", "genes")])
def test_matrix_market_takes_the_names_of_10x(tmp_path, prefix, kind):
    path = tmp_path / f"{prefix}matrix.mtx.gz"
    write_mtx(path, scipy.sparse.coo_array(VALUES[:, :2]))
    genes = b"E1\tTP53\tGene Expression\nE2\tY\tGene Expression\nE3\tY\tGene Expression\n"
    (tmp_path / f"{prefix}{kind}.tsv.gz").write_bytes(gzip.compress(genes))
    (tmp_path / f"{prefix}barcodes.tsv").write_text("AAC-1\nAAG-1\n")
    (tmp_path / "GSM0_barcodes.tsv").write_text("of\nanother\n")
    for values in (VALUES[:, :2], VALUES[:, :2].T):
        write_mtx(path, scipy.sparse.coo_array(values))
        data = orient(read_matrix(path if prefix else tmp_path))
        np.testing.assert_array_equal(data.values.toarray(), VALUES[:, :2])
        assert data.feature_names == ["TP53", "Y E2", "Y E3"]
        assert data.sample_names == ["AAC-1", "AAG-1"]
    write_mtx(path, scipy.sparse.coo_array(VALUES))
    with pytest.raises(InputError, match="3 features and 2 barcodes"):
        read_matrix(path)


def test_the_cells_of_anndata_are_samples_and_layers_have_names(tmp_path):
    path = tmp_path / "m.h5ad"
    write_h5ad(path, VALUES - 1, counts=VALUES)
    with pytest.raises(InputError, match=r"negative.*--variable"):
        read_matrix(path)
    data = orient(read_matrix(path, variable="counts"))
    np.testing.assert_array_equal(data.values, VALUES.T)
    assert (data.sample_names, data.feature_names) == (ROWS, COLUMNS)


def test_matlab_73_keeps_the_order_of_its_axes(tmp_path):
    values = np.arange(24.0).reshape(2, 3, 4)
    write_mat_73(tmp_path / "m.mat", values)
    merged = orient(read_matrix(tmp_path / "m.mat"), "columns").values
    np.testing.assert_array_equal(merged, values.reshape(2, 12, order="F"))


def test_matlab_objects_and_their_workspace_are_no_matrices(tmp_path):
    def element(kind, content):
        return struct.pack("<II", kind, len(content)) + content + bytes(-len(content) % 8)

    def array(kind, *parts):
        return element(14, element(6, struct.pack("<II", kind, 0)) + b"".join(parts))

    workspace = array(
        9, element(5, struct.pack("<ii", 4, 4)), element(1, b""), element(2, bytes(16))
    )
    string = array(17, *(element(1, text) for text in (b"s", b"MCOS", b"string")), workspace)
    path = tmp_path / "m.mat"
    for extra in (workspace, string + workspace):
        scipy.io.savemat(path, {"x": VALUES})
        path.write_bytes(path.read_bytes() + extra)
        np.testing.assert_array_equal(read_matrix(path).values, VALUES)


@pytest.mark.parametrize(
    ("field", "entry"),
    [("real", "1 1 1.5D+03"), ("real", "1 1.0 5"), ("real", "1 1 1 500"), ("pattern", "1 1 5")],
)
def test_no_part_of_a_matrix_market_line_is_ignored(tmp_path, field, entry):
    text = f"%%MatrixMarket matrix coordinate {field} general\n% made by D\n2 2 1\n{entry}\n"
    (tmp_path / "m.mtx").write_text(text)
    with pytest.raises(InputError, match=r"exponents with a D|has the entry"):
        read_matrix(tmp_path / "m.mtx")


@pytest.mark.parametrize("store", [np.bytes_, lambda text: np.array([text], h5py.string_dtype())])
def test_anndata_from_other_writers_is_not_transposed(tmp_path, store):
    write_h5ad(tmp_path / "m.h5ad", scipy.sparse.csr_array(VALUES))
    with h5py.File(tmp_path / "m.h5ad", "r+") as file:
        file["X"].attrs["encoding-type"] = store("csr_matrix")
        file["obs"].attrs["_index"] = store("_index")
    np.testing.assert_array_equal(read_matrix(tmp_path / "m.h5ad").values.toarray(), VALUES)


def test_a_large_sparse_logical_variable_is_within_the_limits(tmp_path):
    links = scipy.sparse.eye_array(100_000, dtype=bool, format="csc")
    scipy.io.savemat(tmp_path / "m.mat", {"links": links})
    assert (read_matrix(tmp_path / "m.mat").values != links).nnz == 0
