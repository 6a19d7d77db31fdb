"""Weights on the cells' costs. A missing cell has weight zero."""

from typing import Any, NamedTuple


class Weights(NamedTuple):
    """What each cell's cost counts for. ``cells`` is stored as the data is, cell for cell."""

    cells: Any
    elsewhere: float = 0.0  # the weight of a cell that sparse data does not store: 0 or 1

    def of_columns(self, columns: Any) -> "Weights":
        return Weights(self.cells[:, columns], self.elsewhere)
