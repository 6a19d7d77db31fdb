import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from sklearn.decomposition import PCA

from sparsenmf import InputError
from sparsenmf.experiments.digits.classifier import error_pct, mistakes, nearest_labels
from sparsenmf.experiments.digits.draws import draw_split, draw_start
from sparsenmf.experiments.digits.features import (
    blurred_pixels,
    pca_features,
    pseudo_inverse_features,
)

LABELS = np.repeat([3, 1, 2], 20)


def test_a_split_is_balanced_disjoint_and_fixed_by_seed_and_run():
    train, test = draw_split(LABELS, 12, 5, seed=0, run=1)
    assert np.bincount(LABELS[train]).tolist() == [0, 12, 12, 12]
    assert np.bincount(LABELS[test]).tolist() == [0, 5, 5, 5]
    assert len({*train, *test}) == 3 * 17
    draws = [draw_split(LABELS, 12, 5, *key)[0].tolist() for key in ((0, 1), (1, 0), (0, 2))]
    assert draws[0] == train.tolist() and draws[0] != draws[1] != draws[2] != draws[0]


def test_a_class_that_is_too_small_is_named():
    with pytest.raises(InputError, match=r"Class '1' has 20 images.*asks for 21"):
        draw_split(LABELS, 20, 1, 0, 0)


def test_starts_are_uniform_positive_and_differ_between_runs():
    dictionary, activations = draw_start(30, 2000, 5, seed=0, run=0)
    assert dictionary.shape == (30, 5) and activations.shape == (5, 2000)
    assert activations.min() > 0 and activations.max() <= 1
    np.testing.assert_allclose(
        np.quantile(activations, [0.1, 0.5, 0.9]), [0.1, 0.5, 0.9], atol=0.02
    )
    assert not np.array_equal(dictionary, draw_start(30, 2000, 5, seed=0, run=1)[0])


@pytest.mark.parametrize("offset", [0, 1000])
def test_nearest_neighbours_match_exact_distances_across_blocks(offset):
    generator = np.random.default_rng(0)
    train, test = (np.float32(generator.random((n, 6)) + offset) for n in (9000, 500))
    found = nearest_labels(train, np.arange(9000), test)
    np.testing.assert_array_equal(found, cdist(test, train).argmin(axis=1))


def test_the_error_is_the_share_of_wrong_labels():
    train, test = np.array([[0.0], [10.0]]), np.array([[1.0], [4.0], [6.0], [9.0]])
    wrong = mistakes(np.vstack([train, test]), np.array(list("ababbb")), [0, 1], [2, 3, 4, 5])
    assert error_pct(wrong) == 25


def test_features_recover_the_weights_and_survive_dead_and_repeated_atoms():
    generator = np.random.default_rng(0)
    dictionary, weights = np.float32(generator.random((16, 4))), generator.random((7, 4))
    images = np.float32(weights @ dictionary.T).reshape(7, 4, 4)
    np.testing.assert_allclose(pseudo_inverse_features(dictionary, images), weights, atol=1e-5)
    spoilt = np.column_stack([dictionary, np.zeros(16, np.float32), dictionary[:, 0] / 3])
    features = pseudo_inverse_features(spoilt, images)
    np.testing.assert_allclose(features[:, 1:4], weights[:, 1:], atol=1e-5)
    assert np.abs(features).max() < 1.01


@pytest.mark.parametrize("known", [8, 40])
def test_pca_keeps_the_distances_that_scikit_learn_keeps(known):
    pixels = np.float32(np.random.default_rng(0).random((50, 12)))
    expected = PCA(5).fit(pixels[:known]).transform(pixels)
    np.testing.assert_allclose(
        pdist(pca_features(pixels, np.arange(known), 5)), pdist(expected), atol=1e-4
    )


def test_blurring_spreads_each_image_alone():
    images = np.zeros((2, 9, 9), np.float32)
    images[0, 4, 4] = 1
    point, blank = blurred_pixels(images, sigma=1).reshape(2, 9, 9)
    assert np.linalg.norm(point) == pytest.approx(1) and not blank.any()
    assert point[4, 5] / point[4, 4] == pytest.approx(np.exp(-1 / 4))
