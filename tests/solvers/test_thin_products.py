import numpy as np
import pytest

from sparsenmf.backends.cpu import thin_products


@pytest.mark.parametrize("order", ["C", "F"])
def test_products_match_numpy_and_write_nothing_else(order, monkeypatch):
    monkeypatch.setattr(thin_products, "_TILES_WIN", True)  # the tiles compile for any processor
    rng = np.random.default_rng(0)
    for _ in range(200):
        rows, columns = rng.integers(1, 40), rng.integers(1, 70)
        depth = rng.choice([1, 7, 8, 24, 50, 256, 512, 520])
        left = rng.standard_normal((rows, depth), np.float32)
        right = np.asarray(rng.standard_normal((depth, columns), np.float32), order=order)
        fenced = np.full((rows + 2, columns), 7, np.float32)
        thin_products.multiply(left, right, out=fenced[1:-1])
        np.testing.assert_allclose(fenced[1:-1], left.astype(float) @ right, atol=2e-4)
        assert (fenced[[0, -1]] == 7).all()


def test_mismatched_shapes_are_refused():
    left, right, out = (np.ones(shape, np.float32) for shape in ((8, 16), (24, 32), (8, 32)))
    with pytest.raises(ValueError, match="mismatch"):
        thin_products.multiply(left, right, out=out)
