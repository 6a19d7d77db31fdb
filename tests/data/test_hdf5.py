"""AnnData of every age, 10x's files, and their types of feature."""

import gzip
from pathlib import Path

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse

from sparsenmf import InputError
from sparsenmf.data import matrix
from sparsenmf.data.hdf5 import find_matrix
from sparsenmf.data.matrices import read_matrix
from sparsenmf.data.matrix import Choice
from sparsenmf.data.orientation import orient

COUNTS = np.random.default_rng(0).poisson(2, (5, 4))  # features x cells
CELLS, IDS = ["c1", "c2", "c3", "c4"], ["E1", "E2", "E3", "E4", "E5"]
SYMBOLS = ["CD4", "CD4", "Y", "Y", "chr1:5-9"]
GENES, ANTIBODY = "Gene Expression", "Antibody Capture"
TYPES = [GENES, ANTIBODY, GENES, GENES, "Peaks"]


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def assert_reads(path, values, features, **choices):
    data = orient(read_matrix(path, **choices))
    np.testing.assert_array_equal(scipy.sparse.csr_array(data.values).toarray(), values)
    assert (data.feature_names, data.sample_names) == (features, CELLS)


def write_compressed(group, values):
    group.update(data=values.data, indices=values.indices, indptr=values.indptr)


def write_10x(types):
    with h5py.File("m.h5", "w") as file:
        write_compressed(group := file.create_group("matrix"), scipy.sparse.csc_array(COUNTS))
        group.update(shape=COUNTS.shape, barcodes=np.bytes_(CELLS))
        for name, words in {"id": IDS, "name": SYMBOLS, "feature_type": types}.items():
            group[f"features/{name}"] = np.bytes_(words)
    return "m.h5"


def write_folder(types):
    Path("outs").mkdir(exist_ok=True)
    scipy.io.mmwrite("outs/GSM1_matrix.mtx", scipy.sparse.coo_array(COUNTS))
    lines = "".join("\t".join(row) + "\r\n" for row in zip(IDS, SYMBOLS, types, strict=True))
    Path("outs/GSM1_features.tsv.gz").write_bytes(gzip.compress(lines.encode()))
    Path("outs/GSM1_barcodes.tsv").write_text("\n".join(CELLS))
    return "outs"


def annotated(types=TYPES):
    var = pd.DataFrame({"symbol": SYMBOLS, "feature_types": types}, IDS)
    return anndata.AnnData(scipy.sparse.csr_matrix(COUNTS.T), pd.DataFrame(index=CELLS), var)


def write_anndata(types):
    annotated(types).write_h5ad("m.h5ad")
    return "m.h5ad"


@pytest.mark.parametrize("write", [write_10x, write_folder, write_anndata])
def test_only_the_genes_are_read_unless_another_type_is_asked_for(write):
    path, names = write(TYPES), {"feature_names": "symbol"} if write is write_anndata else {}
    assert_reads(path, COUNTS[[0, 2, 3]], ["CD4", "Y E3", "Y E4"], **names)
    assert "1 'Antibody Capture', 1 'Peaks'" in read_matrix(path).left_out[0]
    assert_reads(path, COUNTS[[1]], ["CD4"], feature_type="antibody capture", **names)
    every = ["CD4 E1", "CD4 E2", "Y E3", "Y E4", "chr1:5-9"]
    assert_reads(path, COUNTS, every, feature_type="all", **names)
    with pytest.raises(InputError, match="Did you mean 'Peaks'"):
        read_matrix(path, feature_type="peak")

    with pytest.raises(InputError, match=r"4 'Peaks', 1 'Antibody Capture'.*--feature-type"):
        read_matrix(write(["Peaks"] * 4 + [ANTIBODY]))
    assert_reads(write(["lncRNA", *["protein_coding"] * 4]), COUNTS, every, **names)


@pytest.mark.parametrize("line", ["{},{},{}", "{};{};{}", '"{}"\t"{}"\t"{}"', '"{}" "{}" "{}"'])
def test_a_list_of_features_that_was_saved_again_keeps_its_types(line):
    write_folder(TYPES)
    Path("outs/GSM1_features.tsv.gz").unlink()
    types = [*TYPES[:2], "gene\N{NO-BREAK SPACE}expression", *TYPES[3:]]
    Path("outs/GSM1_features.tsv").write_text("\n".join(map(line.format, IDS, SYMBOLS, types)))
    assert_reads("outs", COUNTS[[0, 2, 3]], ["CD4", "Y E3", "Y E4"])


def test_cell_ranger_2_has_a_matrix_for_each_genome():
    with h5py.File("m.h5", "w") as file:
        for genome, values in {"hg19": COUNTS, "mm10": 2 * COUNTS}.items():
            write_compressed(group := file.create_group(genome), scipy.sparse.csc_array(values))
            group.update(shape=COUNTS.shape, barcodes=np.bytes_(CELLS))
            group.update(genes=np.bytes_(IDS), gene_names=np.bytes_(list("abcde")))
    with pytest.raises(InputError, match=r"hg19 \(5 x 4\), mm10.*--variable"):
        read_matrix("m.h5")
    assert_reads("m.h5", 2 * COUNTS, list("abcde"), variable="mm10")


def test_a_layer_is_never_taken_for_the_matrix_of_the_same_name():
    data = annotated([GENES] * 5)
    data.layers["raw"] = 10 * COUNTS.T
    data.write_h5ad("one.h5ad")
    assert_reads("one.h5ad", 10 * COUNTS, IDS, variable="raw")
    data.raw = anndata.AnnData(2 * COUNTS.T[:, :3], var=pd.DataFrame(index=list("abc")))
    data.write_h5ad("m.h5ad")
    assert_reads("m.h5ad", COUNTS, IDS)
    assert_reads("m.h5ad", 10 * COUNTS, IDS, variable="layers/raw")
    assert_reads("m.h5ad", 2 * COUNTS[:3], list("abc"), variable="raw/X")
    with pytest.raises(InputError, match="both raw/X and layers/raw"):
        read_matrix("m.h5ad", variable="raw")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("layout", ["dense", "csr", "csc"])
def test_anndata_before_0_7_reads_as_anndata_reads_it(layout):
    with h5py.File("m.h5ad", "w") as file:
        for key, values in {"X": COUNTS.T, "raw.X": 3 * COUNTS.T}.items():
            if layout == "dense":
                file[key] = values
            else:
                group = file.create_group(key)
                write_compressed(group, scipy.sparse.coo_array(values).asformat(layout))
                group.attrs.update(h5sparse_format=layout, h5sparse_shape=values.shape)
        file["obs"] = np.rec.fromarrays([np.bytes_(CELLS), range(4)], names="index,depth")
        codes = [np.bytes_(IDS), np.int8([1, 0, 1, 1, 1])]
        file["var"] = np.rec.fromarrays(codes, names="index,feature_types")
        file["raw.var"] = np.rec.fromarrays([np.bytes_(list("abcde"))], names="index")
        file["uns/feature_types_categories"] = np.bytes_([ANTIBODY, GENES])
    theirs = anndata.read_h5ad("m.h5ad")
    genes = theirs[:, theirs.var["feature_types"] == GENES]
    assert_reads("m.h5ad", scipy.sparse.csr_array(genes.X).T.toarray(), ["E1", "E3", "E4", "E5"])
    assert_reads("m.h5ad", 3 * COUNTS, list(theirs.raw.var_names), variable="raw")


def test_plain_hdf5_is_read_by_a_dataset_s_name():
    with h5py.File("m.hdf5", "w") as file:
        file.update({"run/a/counts": COUNTS, "run/times": np.arange(4), "note": "text"})
    np.testing.assert_array_equal(read_matrix("m.hdf5").values, COUNTS)
    with h5py.File("m.hdf5", "a") as file:
        file["run/b/counts"] = 2 * COUNTS
    np.testing.assert_array_equal(read_matrix("m.hdf5", variable="b/counts").values, 2 * COUNTS)
    with pytest.raises(InputError, match="run/a/counts or run/b/counts"):
        read_matrix("m.hdf5", variable="counts")


@pytest.mark.parametrize("write", [write_10x, write_anndata])
def test_a_matrix_is_found_whatever_its_size_but_not_loaded(write, monkeypatch):
    path = Path(write(TYPES))
    monkeypatch.setattr(matrix, "MAX_NONZEROS", 3)
    with h5py.File(path) as root:
        stored = find_matrix(path, root, Choice())
    assert (stored.size.nonzeros, stored.sample_names) == (np.count_nonzero(COUNTS), CELLS)
    assert list(stored.features.kept) == [0, 2, 3]
    with pytest.raises(InputError, match="over the limit"):
        read_matrix(path)


def test_a_damaged_10x_file_is_named():
    with h5py.File(write_10x(TYPES), "a") as file:
        file["matrix/indices"][0] = 99
    with pytest.raises(InputError, match=r"m\.h5 is not a whole"):
        read_matrix("m.h5")
