"""Tables in the layouts of common programs: labels and metadata never count as data."""

import gzip

import numpy as np
import openpyxl
import pandas as pd
import pytest

from sparsenmf import InputError
from sparsenmf.data import delimited
from sparsenmf.data.matrices import read_matrix

RANDOM = np.random.default_rng(0)
COUNTS = RANDOM.poisson(20, (60, 4))
SAMPLES = ["s1", "s2", "s3", "s4"]
GENES = [f"g{index}" for index in range(60)]
NUMBERS = RANDOM.permutation(90_000)[:60] + 1000
SMALL = RANDOM.permutation(60)
NAMES = {"genes": GENES, "numbers": list(map(str, NUMBERS)), "small": list(map(str, SMALL))}


def table(labels, after=None):
    columns = {**labels, **dict(zip(SAMPLES, COUNTS.T, strict=True)), **(after or {})}
    return pd.DataFrame(columns).to_csv(sep="\t", index=False)


@pytest.fixture
def read(tmp_path):
    def read(text, name="table.txt", **options):
        (tmp_path / name).write_text(text)
        return read_matrix(tmp_path / name, **options)

    return read


def assert_is_counts(matrix, names=GENES):
    np.testing.assert_array_equal(matrix.values, COUNTS)
    assert (matrix.row_names, matrix.column_names) == (names, SAMPLES)


@pytest.mark.parametrize(
    "heading", ["GeneID", "Geneid", "Entrez_Gene_Id", "ENTREZID", "ID_REF", "#OTU ID", "gene"]
)
def test_numbered_identifiers_are_the_names(read, heading):
    assert_is_counts(read(table({heading: SMALL})), NAMES["small"])


@pytest.mark.parametrize(
    "labels",
    [
        {"Entrez_Gene_Id": NUMBERS},
        {"Chr": 1, "Start": NUMBERS, "End": NUMBERS + 9, "Strand": "+", "Length": SMALL},
        {"Chr": "1;1", "Start": ["5;9", "7"] * 30, "End": "8;12", "Strand": "+;+", "Length": 8},
    ],
)
def test_further_labels_are_left_out_and_listed(read, labels):
    matrix = read('# Program:x; Command:"x" "-a"\n' + table({"Geneid": GENES, **labels}))
    assert_is_counts(matrix)
    assert all(heading in matrix.left_out[0] for heading in labels)


def test_an_identifier_at_the_right_is_a_label(read):
    assert_is_counts(read(table({}, {"gene_id": SMALL})), NAMES["small"])


def test_a_position_is_the_last_choice_of_name(read):
    assert_is_counts(read(table({"chrom": 1, "start": NUMBERS, "symbol": GENES})))


@pytest.mark.parametrize("labels", [{"Length": SMALL}, {"Locus": NUMBERS}, {"cluster": SMALL % 3}])
def test_a_column_that_may_be_a_label_needs_the_flag(read, labels):
    text, (heading,) = table({"Symbol": GENES, **labels}), labels
    with pytest.raises(InputError, match=f"--label-columns Symbol,{heading} if it is a label"):
        read(text)
    assert_is_counts(read(text, label_columns=["symbol", heading]))
    assert_is_counts(read(text, label_columns=["1", "2"]))
    assert read(text, label_columns=["Symbol"]).column_names == [heading, *SAMPLES]
    with pytest.raises(InputError, match="Did you mean 'Symbol'"):
        read(text, label_columns=["Symbl"])


def test_large_numbers_with_no_heading_are_not_taken_for_data(read):
    bare = table({"x": NUMBERS}).split("\n", 1)[1]
    with pytest.raises(InputError, match="may be row names or data"):
        read(bare)
    assert read(bare, label_columns=["1"]).row_names == NAMES["numbers"]
    assert read(bare, label_columns=[]).values.shape == (60, 5)
    with pytest.raises(InputError, match="may be column names or data"):
        read(pd.DataFrame(COUNTS.T, SAMPLES, NUMBERS).to_csv(index_label="tissue"))


def test_words_that_only_sound_like_labels_are_data(read):
    words = ["Lipid", "Madrid", "ID", "name", "end", "length", "chr", "acid"]
    values = RANDOM.poisson(3, (9, len(words)))
    matrix = read(pd.DataFrame(values, GENES[:9], words).to_csv())
    assert (matrix.column_names, matrix.left_out) == (words, ())


def test_label_columns_join_until_the_names_differ(read):
    kinds, contexts = [f"C>{i // 10}" for i in range(60)], [f"AC{i % 10}" for i in range(60)]
    matrix = read(table({"type": kinds, "context": contexts, "remark": "fine"}))
    assert_is_counts(matrix, [f"{a} {b}" for a, b in zip(kinds, contexts, strict=True)])
    assert matrix.left_out == ("the labels in column 3 ('remark')",)


def test_geo_series_matrix(read):
    above = '!Series_summary\t"5" UTR, "x\n\n' + '!Sample_count\t"1"\t"1"\t"1"\t"1"\n' * 70
    body = table({"ID_REF": NUMBERS})
    matrix = read(f"{above}!series_matrix_table_begin\n{body}!series_matrix_table_end\n")
    assert_is_counts(matrix, NAMES["numbers"])


@pytest.mark.parametrize("setting", ["Gain {}: 5", "Gain {}\t5"])
def test_a_long_list_of_settings_above_the_table_is_skipped(read, setting):
    above = "".join(setting.format(number) + "\n" for number in range(55))
    assert_is_counts(read(above + table({"gene": GENES})))


def test_gct(read):
    old = "#1.2\t\t\n60\t4\t\n" + table({"Name": GENES, "Description": SMALL})
    assert_is_counts(read(old, "a.gct"))
    header, body = table({"id": GENES, "weight": SMALL / 7}).split("\n", 1)
    new = f"#1.3\n60\t4\t1\t2\n{header}\ndose\tna\t1\t2\t5\t9\nline\tna\ta\tb\tc\td\n{body}"
    assert_is_counts(read(new, "a.gct"))


def test_rows_named_with_a_hash_are_data(read):
    assert read("#a,1,5\n#b,3,2\nc,4,4\n#d,0,1\n").row_names == ["#a", "#b", "c", "#d"]


def test_gzipped_text(tmp_path, monkeypatch):
    path, text = tmp_path / "a.TSV.gz", table({"gene": GENES})
    path.write_bytes(gzip.compress(text.encode()))
    assert_is_counts(read_matrix(path))
    with monkeypatch.context() as patch, pytest.raises(InputError, match="over the limit"):
        patch.setattr(delimited, "MAX_TEXT_BYTES", len(text) - 1)
        read_matrix(path)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match="not a whole gzip file"):
        read_matrix(path)


def test_workbook(tmp_path, monkeypatch):
    path, book = tmp_path / "a.xlsx", openpyxl.Workbook()
    sheet = book.create_sheet("Counts")
    body = [[None, gene, *counts] for gene, counts in zip(GENES, COUNTS.tolist(), strict=True)]
    for row in [["Table S1"], [], [None, "gene", *SAMPLES], *body, [], [None, "Source: us"]]:
        sheet.append(row)
    book.active.append(["Counted in", 2020])
    book.save(path)
    assert_is_counts(read_matrix(path))

    book.active.append([1, 2, 3])
    sheet["D5"] = "1,234"
    book.save(path)
    with pytest.raises(InputError, match=r"several sheets: Sheet, Counts.*--variable"):
        read_matrix(path)
    with pytest.raises(InputError, match=r"row 5 \('g1'\), column 4 \('s2'\): '1,234'"):
        read_matrix(path, variable="Counts")
    monkeypatch.setattr(delimited, "MAX_TEXT_BYTES", path.stat().st_size)
    with pytest.raises(InputError, match="over the limit"):
        read_matrix(path)
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(InputError, match=r"not a whole \.xlsx"):
        read_matrix(path)


@pytest.mark.parametrize("separator", ", ")
@pytest.mark.parametrize(
    "names", [[f"#{i}" for i in range(60)], [f"a: {i}" for i in range(60)], [*GENES[:59], "#"]]
)
def test_a_whole_row_is_data_whatever_its_name(read, separator, names):
    text = pd.DataFrame(COUNTS, names, SAMPLES).to_csv(sep=separator, index_label="gene")
    assert_is_counts(read(text), names)


def test_samples_numbered_with_a_hash_keep_their_names(read):
    assert read("#1,#2,#3\n5,1,2\n3,8,1\n").column_names == ["#1", "#2", "#3"]


@pytest.mark.parametrize(
    ("labels", "flag"),
    [
        ({"gene_start": SMALL, "gene_end": SMALL + 3}, "gene_start,gene_end"),
        ({"Length (bp)": SMALL}, "2"),
        ({"from": NUMBERS, "to": NUMBERS + 500}, "from,to"),
        ({"X": np.arange(60)}, "X"),
        ({"": SMALL % 6}, "2"),
    ],
)
def test_positions_counters_and_unheaded_columns_are_in_doubt(read, labels, flag):
    with pytest.raises(InputError, match=f"--label-columns Symbol,{flag} if it is a label"):
        read(table({"Symbol": GENES, **labels}))


def test_a_sample_amid_the_data_is_not_dropped_for_its_name(read):
    text = table({"gene": GENES}).replace("s2", "Boise ID")
    with pytest.raises(InputError, match=r"Boise ID.*--label-columns gene if it is data"):
        read(text)


@pytest.mark.parametrize("above", ["#1.2\n80\t4\n", "!series_matrix_table_begin\n"])
def test_a_table_that_ends_before_it_says_is_cut(read, above):
    with pytest.raises(InputError, match="cut short"):
        read(above + table({"Name": GENES, "Description": "none given"}))


def test_a_stray_quotation_mark_swallows_no_rows(read):
    text = table({"gene": GENES, "remark": "fine"})
    assert_is_counts(read(text.replace("g3\tfine", 'g3\t"two\nlines"')))
    with pytest.raises(InputError, match=r"line 5: a quotation mark.*line 11"):
        read(text.replace("g3\tfine", 'g3\t"').replace("g9\tfine", 'g9\t"'))


# Three detectors, each of which starts below the end of the one before.
OVERLAPPING = np.r_[np.linspace(380, 680, 20), np.linspace(660, 1270, 30), 1245, 1285].round(2)
SPECTRA = 3000 * np.exp(-(((OVERLAPPING - np.c_[[300, 700, 1000, 1400]]) / 500) ** 2))


def spectra(corner, names=(["clay"], ["moss"], ["sand"], ["slate"]), after=()):
    rows = [[*name, *row.round(1), *after] for name, row in zip(names, SPECTRA, strict=True)]
    return "\n".join(",".join(map(str, row)) for row in [[*corner, *OVERLAPPING, *after], *rows])


@pytest.mark.parametrize(
    "text",
    [
        spectra(["Material"]),
        spectra(["Material", "Site"], [[f"m{i}", "north"] for i in range(4)]),
        spectra([], [[]] * 4, ["kind"]),
        spectra([], [[]] * 4),
    ],
)
def test_wavelengths_that_step_back_are_never_a_sample(read, text):
    with pytest.raises(InputError, match="--header or --no-header"):
        read(text)
    np.testing.assert_array_equal(read(text, header=True).values, SPECTRA.round(1))


def test_wavelengths_that_are_called_so_need_no_flag(read):
    names = list(map(str, OVERLAPPING))
    assert read(spectra(["Wavelength (nm)"])).column_names == names
    second = read(",".join(["band", *GENES[:52]]) + "\n" + spectra(["wavelength"]))
    assert (len(second.values), second.left_out) == (4, ("the row of wavelengths, 'wavelength'",))
    upright = pd.DataFrame(SPECTRA.T, OVERLAPPING, SAMPLES)
    assert read(upright.to_csv(index_label="Wavenumber")).row_names == names


def test_an_even_axis_stands_out_beside_curves_that_only_rise(read):
    curves = pd.DataFrame(COUNTS.cumsum(axis=0), 400 + 2.5 * np.arange(60), SAMPLES)
    with pytest.raises(InputError, match="--row-names or --no-row-names"):
        read(curves.to_csv(index_label="x"))
    assert read(curves.to_csv(index=False)).values.shape == (60, 4)


@pytest.mark.parametrize(
    "headings",
    [
        "Length Width Mass",
        "Mass Width Length",
        "start end laps",
        "Strand Length Width",
        "pos neg n",
    ],
)
def test_measurements_are_data_where_nothing_speaks_of_genes(read, headings):
    frame = pd.DataFrame(COUNTS[:, :3], GENES, headings.split())
    matrix = read(frame.to_csv(index_label="species"))
    assert (matrix.column_names, matrix.left_out) == (headings.split(), ())


def test_a_length_is_in_doubt_beside_identifiers_of_genes(read):
    with pytest.raises(InputError, match="--label-columns x,Length if it is a label"):
        read(table({"x": [f"ENSG{n:011}" for n in NUMBERS], "Length": SMALL}))


@pytest.mark.parametrize("corner", ["", "Name"])
def test_a_length_is_in_doubt_beside_numbered_samples(read, corner):
    with pytest.raises(InputError, match="Length if it is a label"):
        read(table({corner: GENES, "Length": SMALL}))


def test_a_counted_word_is_not_dropped_for_sounding_like_an_identifier(read):
    with pytest.raises(InputError, match="--label-columns doc if it is data"):
        read(table({"doc": GENES, "cell": SMALL}))
