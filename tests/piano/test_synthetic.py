import numpy as np
import pytest

from sparsenmf.experiments.piano.synthetic import draw_cone, match_atoms, recovery_angles


def rays(*degrees):
    return np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])


@pytest.mark.parametrize("dimensions", [2, 3])
def test_points_scatter_by_the_angle_asked_for(dimensions):
    points, atoms = draw_cone(dimensions, 3000, scatter_deg=5, seed=0)
    cosines = (atoms.T @ points).max(axis=0) / np.linalg.norm(points, axis=0)
    assert points.min() >= 0
    assert np.sqrt(np.mean(np.degrees(np.arccos(cosines)) ** 2)) == pytest.approx(5, rel=0.05)


def test_angles_ignore_order_and_scale_and_tell_outward_from_inward():
    true = rays(30, 60)
    assert recovery_angles(match_atoms(rays(70, 20) * [3, 0.1], true), true) == pytest.approx(
        (10, 10)
    )
    assert recovery_angles(match_atoms(rays(35, 55), true), true) == pytest.approx((5, -5))
