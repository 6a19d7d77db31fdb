"""A small matrix of counts, and the ways in which it can lie outside memory. Samples are rows."""

import anndata
import dask.array
import h5py
import numpy as np
import pandas as pd
import scipy.sparse
import zarr

RANK, SAMPLES, FEATURES = 4, 900, 40
SAMPLE_MB = 0.03  # about a fifth
UNEVEN = (1, 0, 250, 37, 0, 300, 112, 200, 0)


def planted(seed=0):
    """Sorted by their main atom, so that no run of samples is like the whole, and some are zero."""
    rng = np.random.default_rng(seed)
    uses = rng.gamma(0.4, 4, (SAMPLES, RANK))
    uses = uses[np.argsort(uses.argmax(axis=1))]
    uses[251:288] = 0
    return rng.poisson(uses @ rng.gamma(0.4, 2, (RANK, FEATURES))).astype(np.float32)


X = planted()
X.flags.writeable = False
CELLS, GENES = [f"cell {n}" for n in range(SAMPLES)], [f"gene {n}" for n in range(FEATURES)]


def annotated(values):
    return anndata.AnnData(values, pd.DataFrame(index=CELLS), pd.DataFrame(index=GENES))


def mapped(folder, values, order="C"):
    np.save(folder / "x.npy", np.asarray(values, order=order))
    return np.load(folder / "x.npy", mmap_mode="r")


def in_hdf5(folder, values, chunks=(70, 16)):
    with h5py.File(folder / "x.h5", "w") as file:
        file.create_dataset("x", data=values, chunks=chunks, compression="gzip")
    return h5py.File(folder / "x.h5")["x"]


def in_zarr(folder, values):
    return zarr.create_array(folder / "x.zarr", data=np.array(values), chunks=(130, 40))


def backed(folder, values, form=np.array):
    annotated(form(values)).write_h5ad(folder / "x.h5ad")
    return anndata.read_h5ad(folder / "x.h5ad", backed="r")


def in_dask(values, form=np.asarray, features=-1):
    chunked = dask.array.from_array(values, chunks=(UNEVEN, features))
    return chunked.map_blocks(form, meta=form(values[:0, :0]))


FORMS = {
    "memmap": mapped,
    "memmap of doubles by feature": lambda folder, x: mapped(folder, x.astype(float), "F"),
    "hdf5": in_hdf5,
    "zarr": in_zarr,
    "backed dense": backed,
    "backed csr": lambda folder, x: backed(folder, x, scipy.sparse.csr_matrix),
    "backed csc": lambda folder, x: backed(folder, x, scipy.sparse.csc_matrix),
    "dask": lambda _, x: in_dask(x),
    "dask in tiles": lambda _, x: in_dask(x, features=(15, 0, 25)),
    "dask csr": lambda _, x: in_dask(x, scipy.sparse.csr_matrix),
    "dask csc in tiles": lambda _, x: in_dask(x, scipy.sparse.csc_array, (15, 25)),
    "anndata of dask": lambda _, x: annotated(in_dask(x, scipy.sparse.csr_matrix)),
}
