"""Files that R itself writes. Its packages' classes are declared here with their slots."""

import shutil
import subprocess
import sys

import numpy as np
import pytest
import rdata
import scipy.sparse

from sparsenmf import InputError
from sparsenmf.data.matrices import read_matrix
from sparsenmf.data.orientation import orient

VALUES = np.array([[1, 0, 3], [0, 5, 6]])
ROWS, COLUMNS = ["a", "é"], ["x", "y", "z"]
SCRIPT = r"""
m <- matrix(c(1L, 0L, 0L, 5L, 3L, 6L), 2, dimnames = list(c("a", "\u00e9"), c("x", "y", "z")))
s4 <- function(class, ...) {
  setClass(class, representation = lapply(list(...), function(slot) "ANY"))
  new(class, ...)
}
sparse <- function(class, ...) s4(class, Dim = dim(m), Dimnames = dimnames(m), ...)
by_column <- sparse("dgCMatrix", i = c(0L, 1L, 0L, 1L), p = c(0L, 1L, 2L, 4L), x = c(1, 5, 3, 6))
saveRDS(m, "whole.rds")
saveRDS(m * 1.0, "real.RDS", compress = "xz")
saveRDS(m, "text.rds", ascii = TRUE, version = 2)
saveRDS(table(rep(rownames(m)[row(m)], m), rep(colnames(m)[col(m)], m)), "table.rds")
saveRDS(by_column, "csc.rds")
saveRDS(sparse("dgRMatrix", j = c(0L, 2L, 1L, 2L), p = c(0L, 2L, 4L), x = c(1, 3, 5, 6)), "csr.rds")
saveRDS(sparse("dgTMatrix", i = c(0L, 1L, 0L, 1L), j = c(0:2, 2L), x = c(1, 5, 3, 6)), "coo.rds")
saveRDS(sparse("dgeMatrix", x = as.numeric(m)), "dense.rds")
saveRDS(as.data.frame(m), "frame.rds")
saveRDS(data.frame(m, gene = factor(rownames(m)), row.names = NULL), "tibble.rds")
saveRDS(data.frame(m, cluster = factor(c(7, 9))), "factor.rds")
saveRDS(s4("Seurat", assays = list(RNA = s4("Assay", counts = by_column))), "nested.rds")
helper <- function(x) x + 1
save(m, helper, file = "workspace.RData")

saveRDS(structure(
  list(i = c(1L, 2L, 1L, 2L), j = c(1:3, 3L), v = c(1, 5, 3, 6), nrow = 2L, ncol = 3L,
       dimnames = list(Docs = rownames(m), Terms = colnames(m))),
  class = c("DocumentTermMatrix", "simple_triplet_matrix")), "documents.rds")
saveRDS(s4("dsCMatrix", Dim = c(2L, 2L), Dimnames = list(NULL, c("p", "q")), uplo = "U",
           i = c(0L, 0L), p = 0:2, x = c(4, 7)), "symmetric.rds")
study <- list(counts = m, twice = 2 * m, genes = data.frame(symbol = c("P", "Q", "Q")))
save(study, file = "study.rda")
saveRDS(data.frame(GeneID = c(17L, 4L), m, row.names = NULL), "numbered.rds")
bits <- function(n) structure(n * 2^-1074, class = "integer64")
long <- list(x = bits(m[, 1]), y = bits(m[, 2]), z = bits(m[, 3]))
saveRDS(structure(long, class = "data.frame", row.names = c(17L, 4L)), "long.rds")
m[2, 3] <- NA
saveRDS(m, "holed.rds")
saveRDS(as.data.frame(m), "holed_frame.rds")
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    if not shutil.which("Rscript"):
        pytest.skip("R is not installed")
    folder = tmp_path_factory.mktemp("r")
    (folder / "write.R").write_text(SCRIPT)
    subprocess.run(["Rscript", "--vanilla", "write.R"], cwd=folder, check=True)
    return folder


def dense(values):
    return scipy.sparse.csr_array(values).toarray()


@pytest.mark.parametrize(
    "name",
    [
        "whole.rds",
        "real.RDS",
        "text.rds",
        "table.rds",
        "csc.rds",
        "csr.rds",
        "coo.rds",
        "dense.rds",
        "frame.rds",
        "tibble.rds",
        "factor.rds",
        "nested.rds",
        "workspace.RData",
        "documents.rds",
    ],
)
def test_each_form_of_one_matrix(folder, name):
    found = read_matrix(folder / name)
    np.testing.assert_array_equal(dense(found.values), VALUES)
    assert (found.row_names, found.column_names) == (ROWS, COLUMNS)
    assert scipy.sparse.issparse(found.values) == name.startswith(("cs", "coo", "nested", "doc"))
    assert found.samples == ("rows" if name == "documents.rds" else "columns")


def test_a_symmetric_matrix_gets_its_other_triangle(folder):
    found = read_matrix(folder / "symmetric.rds")
    np.testing.assert_array_equal(dense(found.values), [[4, 7], [7, 0]])
    assert found.row_names == found.column_names == ["p", "q"]


@pytest.mark.parametrize("name", ["numbered.rds", "long.rds"])
def test_a_data_frame_s_identifiers_are_no_data(folder, name):
    found = read_matrix(folder / name)
    np.testing.assert_array_equal(found.values, VALUES)
    assert found.row_names == ["17", "4"]


def test_a_matrix_and_its_names_are_chosen_from_a_list(folder):
    path = folder / "study.rda"
    with pytest.raises(InputError, match=r"study/counts \(2 x 3\), study/twice.*--variable"):
        read_matrix(path)
    found = read_matrix(path, variable="study$twice", feature_names="symbol")
    np.testing.assert_array_equal(found.values, 2 * VALUES)
    assert orient(found, "rows").feature_names == ["P", "Q y", "Q z"]
    with pytest.raises(InputError, match=r"3 names, but a sample has 2.*--samples"):
        orient(found)


@pytest.mark.parametrize("name", ["holed.rds", "holed_frame.rds"])
def test_na_is_missing_and_no_number(folder, name):
    with pytest.raises(InputError, match=r"row 2.*--missing ignore"):
        read_matrix(folder / name)
    expected = np.where(VALUES == 6, np.nan, VALUES)
    np.testing.assert_array_equal(read_matrix(folder / name, gaps=True).values, expected)


@pytest.mark.parametrize("compression", [None, "gzip", "bzip2", "xz"])
def test_a_cut_file_is_named(tmp_path, compression):
    rdata.write_rds(path := tmp_path / "m.rds", VALUES * 1.0, compression=compression)
    np.testing.assert_array_equal(read_matrix(path).values, VALUES)
    whole = path.read_bytes()
    for length in (0, 10, len(whole) // 2, len(whole) - 9):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match=r"m\.rds is not a whole"):
            read_matrix(path)


@pytest.mark.parametrize(("name", "package"), [("m.rds", "rdata"), ("m.hdr", "spectral")])
def test_a_missing_extra_is_named(tmp_path, monkeypatch, name, package):
    for module in {package, *(each for each in sys.modules if each.startswith(f"{package}."))}:
        monkeypatch.setitem(sys.modules, module, None)
    (tmp_path / name).touch()
    with pytest.raises(InputError, match=rf"needs the package {package}.*\[formats\]"):
        read_matrix(tmp_path / name)
