"""What the report needs to know of a reproduced paper."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from sparsenmf.report.estimates import Cells, Estimate
from sparsenmf.report.layouts import Layout
from sparsenmf.report.names import in_table_order
from sparsenmf.report.verdicts import Claim, Evidence

Frames = Mapping[str, pd.DataFrame]  # tables by the stems of their files

_NOTICES = {
    "demo": "Demo data: not a reproduction of the paper.",
    "own": "Your own data, not the paper's.",
}


class Paper:
    """The class `Report` in experiments/<name>/report.py extends this.

    ``scope`` comes from the experiment's plan, and says what the run's settings allow.
    """

    authors: ClassVar[str]
    citation: ClassVar[str] = ""
    keys: ClassVar[list[str]]  # the columns that name a cell, `solver` first
    order: ClassVar[list[str]]  # the columns by which a solver's cells are sorted
    score: ClassVar[str]  # the column of a cell's score, in percent
    score_name: ClassVar[str]
    lower_is_better: ClassVar[bool]
    measured: ClassVar[str]  # the measurements that the scores come from
    unit: ClassVar[str]  # their column over which cells are paired
    # Points by which a cell may differ from the reference, since rounding differs between machines.
    tolerance: ClassVar[float]
    claims: ClassVar[Sequence[Claim]] = ()
    main_claim: ClassVar[str] = ""  # the number of the claim that the report opens with
    contest_note: ClassVar[str] = ""  # what `contested` measures beside the score
    notices: ClassVar[Mapping[str, str]] = {}  # by edition
    credits: ClassVar[Mapping[str, str]] = {}  # by edition
    # Where results part most from the paper's; each variant is asked whether it closes them.
    open_differences: ClassVar[Mapping[str, Callable[[Cells], Estimate]]] = {}

    def __init__(self, name: str, scope: Mapping[str, Any]) -> None:
        self.name, self.scope, self.edition = name, scope, scope["edition"]
        self.title = f"{name.capitalize()} ({self.authors})"
        # Solvers that are no rival for the best result.
        self.given_labels: Sequence[str] = scope.get("given_labels", ())
        # A sentence, if the run's settings were chosen to resemble the published table.
        self.fitted: str = scope.get("fitted", "")
        # What must be said wherever these results show.
        about_data = {**_NOTICES, **self.notices}.get(self.edition, "")
        self.notice = f"{about_data} {self.fitted}".strip()

    def scores(self, measured: pd.DataFrame) -> Cells:
        raise NotImplementedError

    def tables(self, frames: Frames) -> dict[str, pd.DataFrame]:
        """The result tables. That under the paper's name has one row a cell."""
        raise NotImplementedError

    def layout(self, table: pd.DataFrame) -> Layout:
        """That table as the paper lays it out."""
        raise NotImplementedError

    def describe(self, key: tuple) -> str:
        """Name the cell whose values of ``keys`` are ``key``."""
        raise NotImplementedError

    def protocol(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """The settings that move every cell. Two runs compare only where these are equal."""
        return dict(settings[self.name])

    def claim_protocol(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """The further settings that must be equal for the verdicts of two runs to compare."""
        return {}

    def finding(self, cells: Cells) -> str:
        """What these cells say of the main claim, in one sentence; nothing if they lack its own.

        It is asked twice with the same keys: of the run's figures, and of the published ones,
        which are NaN where the paper has none.
        """
        return ""

    def other_evidence(self, frames: Frames) -> dict[str, Cells]:
        """What claims may look at beside the scores."""
        return {}

    def contested(self, frames: Frames) -> dict[str, Cells]:
        """The scores on which a candidate meets its rivals, by name."""
        return {self.score_name: self.scores(frames[self.measured])}

    def remarks(self, rows_of: Callable[[str], list[dict]]) -> list[str]:
        """Further sentences for the overview, from the rows of the tables."""
        return []

    def is_untouched(self, key: tuple, setting: str, changed: Cells) -> bool:
        """Whether a variant of one of the experiment's own settings leaves a cell as it was."""
        return False

    def evidence(self, frames: Frames) -> Evidence:
        scores = self.scores(frames[self.measured]) if self.measured in frames else Cells()
        return Evidence(self.scope, scores, self.other_evidence(frames))

    def published_evidence(self, published: pd.DataFrame | None) -> Evidence:
        """The paper's Table 1, or no cells where no published figure may be shown."""
        figures = {} if published is None else published.set_index(self.keys)[self.score].to_dict()
        return Evidence(self.scope, Cells.of_points(figures), published=True)

    def in_order(self, table: pd.DataFrame) -> pd.DataFrame:
        places = {name: place for place, name in enumerate(in_table_order(table["solver"]))}
        return table.sort_values(
            ["solver", *self.order],
            key=lambda column: column.map(places) if column.name == "solver" else column,
            ignore_index=True,
        )

    def beside_published(self, table: pd.DataFrame, published: pd.DataFrame | None) -> pd.DataFrame:
        figures = self.published_evidence(published).scores
        keys = table[self.keys].itertuples(index=False, name=None)
        table = table.assign(published_pct=np.array([figures[key][0] for key in keys]))
        difference = table[self.score] - table["published_pct"]
        return self.in_order(table.assign(difference=difference, data=self.edition)).round(3)

    def caption(self, table: pd.DataFrame, meaning: str) -> str:
        parts = [meaning, f"The layout is that of Table 1 in {self.authors}."]
        if table["published_pct"].notna().any():
            parts.append("Published figures are in brackets.")
        return " ".join([*parts, self.notice]).strip()
