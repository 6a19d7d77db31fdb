"""Paired 95% intervals by the jackknife.

An estimate is an array: its value on all units (runs, pieces, seeds or repeats), then its value
with each unit left out. Arithmetic on estimates therefore keeps them paired, and for a
difference of means the interval is exactly the paired t interval. A published figure is an
array of one value, and a missing result is NaN.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import stdtrit

Estimate = np.ndarray


class Cells(dict[tuple, Estimate]):
    """Estimates over the same units, by key. A cell that was not measured reads as NaN."""

    def __missing__(self, key: tuple) -> Estimate:
        return np.array([np.nan])

    @classmethod
    def of_points(cls, values: Mapping[tuple, float]) -> "Cells":
        return cls({key: np.array([value]) for key, value in values.items()})


def leave_one_out_totals(samples: np.ndarray) -> np.ndarray:
    """The sum over the first axis, followed by the sums that leave out each unit."""
    total = samples.sum(axis=0, keepdims=True)
    return np.concatenate([total, total - samples]) if len(samples) > 1 else total


def estimate_mean(samples: np.ndarray) -> Estimate:
    totals = leave_one_out_totals(np.asarray(samples, dtype=float))
    return np.concatenate([totals[:1] / len(samples), totals[1:] / max(len(samples) - 1, 1)])


def stack(estimates: list[Estimate]) -> np.ndarray:
    return np.stack(np.broadcast_arrays(*estimates))


def average(estimates: list[Estimate]) -> Estimate:
    return stack(estimates).mean(axis=0) if estimates else np.array([np.nan])


def mean_of_groups(
    estimates: Mapping[str, Estimate], units: Mapping[str, Sequence[str]]
) -> Estimate:
    """The mean of the groups' estimates. A unit that they share is left out of all at once."""
    everything, rows = sorted({unit for group in units.values() for unit in group}), []
    for name, (whole, *partial) in estimates.items():
        without = dict(zip(units[name], partial, strict=False))  # none for a group of one unit
        rows.append([whole, *(without.get(unit, whole) for unit in everything)])
    return np.array(rows).mean(axis=0)[: None if len(everything) > 1 else 1]


def unit_count(estimate: Estimate) -> int:
    return max(len(estimate) - 1, 1)


def standard_error(estimate: Estimate) -> float:
    return float(np.sqrt((unit_count(estimate) - 1) * estimate[1:].var()))


def interval(estimate: Estimate) -> tuple[float, float]:
    """The 95% interval, or NaNs where there is only one unit."""
    units = unit_count(estimate)
    if units < 2:
        return np.nan, np.nan
    half_width = stdtrit(units - 1, 0.975) * standard_error(estimate)
    return float(estimate[0] - half_width), float(estimate[0] + half_width)
