import numpy as np
import pytest

from sparsenmf.report.forest import needed_range, with_places
from sparsenmf.report.verdicts import Comparison


@pytest.mark.parametrize("limits", [(0, np.inf), (-np.inf, 2.5), (-2.5, 2.5), (4.5, 9.5), (-3, -1)])
@pytest.mark.parametrize("ties_count", [True, False])
def test_the_shaded_range_is_the_one_that_the_comparison_needs(limits, ties_count):
    assert needed_range(Comparison("", np.zeros(1), "", *limits, ties_count).needs) == limits


def test_rows_of_one_unit_share_a_linear_axis():
    def row(effect, unit):
        figures = {"measured_effect": effect, "low": effect - 1, "high": effect + 1}
        return figures | {"published_effect": None, "needs": "above 0", "unit": unit}

    rows = [row(2, "F"), row(4, "F"), row(400, "time"), row(1, "F") | {"measured_effect": None}]
    near, far, other = (one["places"] for one in with_places(rows))
    assert near["zero"] == far["zero"] == near["least"] and near["most"] == 100
    steps = np.diff([near["zero"], near["measured_effect"], far["measured_effect"]])
    assert steps[0] == pytest.approx(steps[1], abs=0.11) and 90 < far["high"] == other["high"] < 100
