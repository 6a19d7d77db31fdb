"""The canvas, the pooled codes and the paired test, against plain or independent versions."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.ndimage import center_of_mass, correlate

from sparsenmf.data.demo import demo_digits
from sparsenmf.errors import InputError
from sparsenmf.experiments.digits.beyond.canvas import SIDE, draw_on_canvas
from sparsenmf.experiments.digits.beyond.methods import PooledParts, ablations, controls
from sparsenmf.experiments.digits.beyond.paired import paired_difference
from sparsenmf.experiments.digits.beyond.parts import POOL_WIDTH, pooled_codes, sample_patches

SMALL = PooledParts(parts=16, patch_side=5, patches=2000, max_atoms=1, threshold=0.9, grid=4)


def stroke(height=16, width=16, slant=0.0, shift=0.0):
    """A smooth, tall stroke; the same picture at every size."""
    scale = max(height, width) / 16
    rows, columns = np.indices((height, width))
    down, across = (rows - (height - 1) / 2) / scale, (columns - (width - 1) / 2) / scale
    ink = np.exp(-((down / 4) ** 4) - ((across - shift - slant * down) / 1.8) ** 2)
    return ink[None].astype(np.float32)


@pytest.fixture(scope="module")
def canvases():
    return draw_on_canvas(demo_digits()[0][:60])


@pytest.mark.parametrize("slant", [-0.6, 0.0, 0.4])
def test_a_slanted_shifted_stroke_ends_upright_and_centred(slant):
    (canvas,) = draw_on_canvas(stroke(slant=slant, shift=1.5))
    assert center_of_mass(canvas) == pytest.approx([(SIDE - 1) / 2] * 2, abs=0.02)
    np.testing.assert_allclose(canvas, draw_on_canvas(stroke())[0], atol=0.06)


def test_without_straightening_a_usps_image_only_gains_a_margin():
    image = np.pad(np.random.default_rng(0).random((1, 14, 14)), ((0, 0), (1, 1), (1, 1)))
    drawn = draw_on_canvas(image, straighten=False)
    np.testing.assert_allclose(drawn[0], np.pad(image[0], 2), atol=1e-6)


@pytest.mark.parametrize("shape", [(28, 28), (100, 60), (12, 12)])
def test_size_and_polarity_do_not_change_the_canvas(shape):
    dark_on_grey = 0.9 - 0.9 * stroke(*shape, slant=0.3)
    expected = 0.9 * draw_on_canvas(stroke())
    # Interpolating from coarse pixels flattens the stroke's ridge a little.
    np.testing.assert_allclose(draw_on_canvas(dark_on_grey), expected, atol=0.15)


def test_a_hairline_survives_shrinking():
    images = np.zeros((10, 160, 160), np.float32)
    for offset, image in enumerate(images):
        image[40:120, 75 + offset] = 1
    ink = draw_on_canvas(images, straighten=False).sum(axis=(1, 2))
    np.testing.assert_allclose(ink, 80 / 10**2, rtol=0.1)


def test_blank_flat_and_one_pixel_images_keep_their_ink():
    images = np.zeros((4, 16, 16), np.float32)
    images[1, 3, 4] = images[2, 7, 3:12] = images[3, 7, 3:8] = images[3, 8, 8:13] = 1
    np.testing.assert_allclose(draw_on_canvas(images).sum(axis=(1, 2)), [0, 1, 9, 10], rtol=1e-5)


@pytest.mark.parametrize(("side", "threshold", "grid"), [(5, 0.9, 4), (3, 0.0, 1), (7, 0.5, 3)])
def test_pooled_codes_match_filtering_by_scipy(canvases, side, threshold, grid):
    parts = np.random.default_rng(side).random((side**2, 6))
    filters = (parts / np.linalg.norm(parts, axis=0)).T.reshape(-1, side, side)
    centres = (np.arange(grid) + 0.5) * SIDE / grid - 0.5
    pools = np.exp(
        -((np.arange(SIDE) - centres[:, None]) ** 2) / (2 * (POOL_WIDTH * SIDE / grid) ** 2)
    )
    found = pooled_codes(canvases[:11], parts, threshold, grid)
    for canvas, row in zip(canvases[:11], found, strict=True):
        matches = np.array([correlate(canvas, each, mode="constant") for each in filters])
        codes = np.maximum(matches - threshold * matches.max(axis=0), 0)
        np.testing.assert_allclose(row, (pools @ codes @ pools.T).ravel(), rtol=1e-4, atol=1e-4)


def test_blank_training_images_are_refused():
    with pytest.raises(InputError, match="blank"):
        sample_patches(np.zeros((3, SIDE, SIDE), np.float32), 5, 100, np.random.default_rng(0))


METHODS = {
    "candidate": SMALL,
    "even_patches": replace(SMALL, patch_side=4),
    **controls(SMALL),
    **ablations(SMALL),
}


@pytest.mark.parametrize("name", METHODS)
def test_test_images_never_shape_the_features_of_others(canvases, name):
    train = np.arange(40)
    features = METHODS[name].describe(canvases, train, [0, 0])
    np.testing.assert_allclose(np.linalg.norm(features, axis=1), 1, rtol=1e-5)
    blanked = canvases.copy()
    blanked[50:] = 0
    again = METHODS[name].describe(blanked, train, [0, 0])
    np.testing.assert_allclose(again[:50], features[:50], atol=1e-6)
    assert not again[50:].any()


def test_with_no_repeats_the_paired_test_is_students_and_mcnemars():
    wrong, baseline = np.random.default_rng(0).random((2, 500)) < [[0.15], [0.1]]
    found = paired_difference(wrong, baseline, np.arange(500))
    interval = stats.ttest_rel(100.0 * wrong, 100.0 * baseline).confidence_interval()
    assert found.excess_pct == pytest.approx(100 * (wrong.mean() - baseline.mean()))
    assert (found.low_pct, found.high_pct) == pytest.approx(interval)
    worse, better = np.sum(wrong & ~baseline), np.sum(baseline & ~wrong)
    assert found.p_value == pytest.approx(2 * stats.binom.cdf(better, worse + better, 0.5))


def test_testing_the_same_images_again_adds_no_evidence():
    tests = (*(np.random.default_rng(1).random((2, 200)) < 0.2), np.arange(200))
    repeated = [np.tile(each, (20, 1)) for each in tests]
    assert paired_difference(*repeated) == pytest.approx(paired_difference(*tests))


def test_methods_that_always_agree_do_not_differ():
    wrong = np.array([True, False, False])
    assert paired_difference(wrong, wrong, np.arange(3)) == (0, 0, 0, 1)
