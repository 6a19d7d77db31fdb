import numpy as np
import pytest
from scipy.sparse import csc_array
from scipy.special import kl_div
from sklearn.metrics import normalized_mutual_info_score

from sparsenmf.experiments.compare import sources
from sparsenmf.experiments.compare.catalog import KNOWN
from sparsenmf.experiments.compare.dataset import TRUTHS, Dataset
from sparsenmf.experiments.compare.fit import Fit
from sparsenmf.experiments.compare.metrics import find_metric, metric_names

RANDOM = np.random.default_rng(0)
ATOMS, USAGE = RANDOM.random((12, 3)), RANDOM.random((3, 40))
MATRIX, LABELS = RANDOM.gamma(2, size=(12, 40)), RANDOM.choice(list("abcd"), 40)
DATA = Dataset(MATRIX, LABELS, RANDOM.random((12, 3)), true_activations=USAGE**9)


def measure(name, data=DATA, atoms=ATOMS, usage=USAGE):
    return find_metric(name).measure(Fit.of(data, atoms, usage))


@pytest.mark.parametrize("name", sorted({*metric_names()} - {"held_out_error"}))
def test_no_metric_sees_the_scale_or_order_of_the_atoms(name):
    scales, order = np.array([1e-3, 7, 400]), [2, 0, 1]
    other = measure(name, DATA, (ATOMS * scales)[:, order], (USAGE / scales[:, None])[order])
    assert other == pytest.approx(measure(name), rel=1e-9)


@pytest.mark.parametrize("form", [np.asarray, csc_array])
def test_costs_match_their_definitions(form):
    matrix, model = MATRIX * (MATRIX > 1), ATOMS @ USAGE
    expected = {
        "relative_error": np.linalg.norm(matrix - model) / np.linalg.norm(matrix),
        "kl": kl_div(matrix, model).sum() / matrix.sum(),
        "hellinger": ((matrix**0.5 - model**0.5) ** 2).sum() / matrix.sum(),
        "itakura_saito": None,
    }
    assert {name: measure(name, Dataset(form(matrix))) for name in expected} == pytest.approx(
        expected
    )


def test_itakura_saito_is_a_mean_over_cells():
    ratio = MATRIX / (ATOMS @ USAGE)
    assert measure("itakura_saito") == pytest.approx(np.mean(ratio - np.log(ratio) - 1))


def test_clusters_against_scikit_learn_and_by_hand():
    clusters = (USAGE * ATOMS.sum(axis=0)[:, None]).argmax(axis=0)
    assert measure("nmi") == pytest.approx(normalized_mutual_info_score(LABELS, clusters))
    # Both of the first two clusters are mostly "a", and only one may count as that.
    data = Dataset(np.ones((3, 7)), np.array(list("aaaabcc")))
    assert measure("accuracy", data, np.eye(3), np.eye(3)[:, [0, 0, 1, 1, 1, 2, 2]]) == 5 / 7


def test_angles_are_matched_and_sparseness_is_hoyers():
    data, atoms = Dataset(np.ones((4, 2)), true_atoms=np.eye(4, 2)), np.zeros((4, 2))
    atoms[1, 0], atoms[[0, 2], 1] = 5, 3
    assert measure("angle", data, atoms, np.eye(2)) == pytest.approx((0 + 45) / 2)
    assert measure("atom_sparseness", data, atoms, np.eye(2)) == pytest.approx((3 - 2**0.5) / 2)


@pytest.mark.parametrize("name", KNOWN)
def test_the_catalog_describes_its_sets(name, request):
    entry, files = KNOWN[name], {}
    if not entry.is_demo:
        mirror = request.getfixturevalue("real_data")
        files = {key: mirror / path.removeprefix("data/") for key, path in entry.files.items()}
    data = sources.read(files, **entry.reading)
    assert (data.matrix.shape, data.is_sparse, data.has_zeros) == entry.form[:3]
    assert {name for name in TRUTHS if getattr(data, name) is not None} == {*entry.form.truths}
    assert data.side.keys() == entry.form.side.keys()
    if data.labels is not None:
        assert (len(data.labels), len(set(data.labels))) == (entry.form.shape[1], entry.form.rank)
