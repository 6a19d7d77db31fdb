"""The digits paper's claims, each as a rule taken from its text."""

from dataclasses import replace
from math import ceil, inf

from sparsenmf.experiments.digits.names import COLUMNS, Setting
from sparsenmf.report.estimates import Cells, Estimate, average, stack
from sparsenmf.report.names import label
from sparsenmf.report.verdicts import (
    ERROR_MARGIN,
    HOLDS,
    TIME,
    TIME_MARGIN,
    AtLeast,
    Claim,
    Comparison,
    Evidence,
    Rule,
    every,
    positive,
    time_ratio,
)

PROJECTED = ("gpsr_bb", "psop", "opl", "lin_pg", "scwa")
SOLVERS = (*PROJECTED, "multiplicative")
ERROR = "points of error"


def _figure_settings(evidence: Evidence) -> list[Setting]:
    return evidence.scope["figure_settings"]


def _almost_all(parts: list[Rule]) -> Rule:
    return AtLeast(ceil(len(parts) * 5 / 6), parts)


def _table_row(evidence: Evidence, solver: str, constraint: int) -> list[Estimate]:
    return [evidence.scores[solver, constraint, *column] for column in COLUMNS]


def _spread(evidence: Evidence, solver: str, constraint: int) -> Estimate:
    """The standard deviation along a row of Table 1, which is the paper's own measure."""
    return stack(_table_row(evidence, solver, constraint)).std(axis=0, ddof=1)


def _over_bars(evidence: Evidence, cells: Cells, solver: str) -> Estimate:
    """A solver's mean over its bars in the figures."""
    settings = _figure_settings(evidence)
    return average([cells[solver, c, *setting] for setting in settings for c in (0, 1, 2)])


def _slower(evidence: Evidence, solver: str, other: str) -> Comparison:
    ratio = time_ratio(*(_over_bars(evidence, evidence["times"], name) for name in (solver, other)))
    return positive(f"Extra time of {label(solver)} over {label(other)}", ratio, TIME)


def _sparse_basis_helps(evidence: Evidence) -> Rule:
    return _almost_all(
        [
            positive(
                f"Fall in the error of {label(solver)} with a sparse basis",
                average(_table_row(evidence, solver, 0)) - average(_table_row(evidence, solver, 2)),
                ERROR,
            )
            for solver in SOLVERS
        ]
    )


def _constraint_beats(evidence: Evidence, better: int, worse: int) -> Rule:
    errors = evidence.scores
    return _almost_all(
        [
            positive(
                f"Lead of constraint {better} over {worse} for {label(solver)}, J = {setting[2]}",
                errors[solver, worse, *setting] - errors[solver, better, *setting],
                ERROR,
            )
            for setting in _figure_settings(evidence)
            for solver in SOLVERS
        ]
    )


def _psop_is_best(evidence: Evidence) -> Rule:
    def lowest_bar(solver: str, setting: Setting) -> Estimate:
        constraints = (0, 2) if evidence.published else (0, 1, 2)  # Table 1 has no constraint 1
        bars = stack([evidence.scores[solver, c, *setting] for c in constraints])
        return bars[bars[:, 0].argmin()]  # argmin picks a missing bar first

    return every(
        positive(
            f"Lead of PSOP over {label(other)}, J = {setting[2]}",
            lowest_bar(other, setting) - lowest_bar("psop", setting),
            ERROR,
        )
        for setting in _figure_settings(evidence)
        for other in SOLVERS
        if other != "psop"
    )


def _columns_where_psop_is_best(table: Evidence) -> str:
    """The paper does not give its figures' settings, so one column could flatter the claim."""
    columns = [_psop_is_best(replace(table, scope={"figure_settings": [one]})) for one in COLUMNS]
    verdicts = [rule.map(lambda one: replace(one, exact=True)).verdict for rule in columns]
    return f"PSOP is lowest in {verdicts.count(HOLDS)} of the table's {len(columns)} columns."


def _sparseness_steadies(evidence: Evidence) -> Rule:
    return every(
        positive(
            f"Fall in the spread of {label(solver)} over the settings, with a sparse basis",
            _spread(evidence, solver, 0) - _spread(evidence, solver, 2),
            ERROR,
        )
        for solver in SOLVERS
    )


def _most_stable(evidence: Evidence) -> Rule:
    spread = {name: average([_spread(evidence, name, c) for c in (0, 2)]) for name in PROJECTED}
    return every(
        positive(
            f"Extra spread of {label(other)} over {label(stable)}",
            spread[other] - spread[stable],
            ERROR,
        )
        for stable in ("psop", "gpsr_bb")
        for other in ("opl", "lin_pg", "scwa")
    )


def _psop_is_slowest(evidence: Evidence) -> Rule:
    return every(_slower(evidence, "psop", other) for other in SOLVERS if other != "psop")


def _gpsr_bb_is_second_fastest(evidence: Evidence) -> Rule:
    rivals = [name for name in SOLVERS if name not in ("psop", "gpsr_bb")]
    return every(
        [
            AtLeast(1, [_slower(evidence, "gpsr_bb", rival) for rival in rivals]),
            AtLeast(len(rivals) - 1, [_slower(evidence, rival, "gpsr_bb") for rival in rivals]),
        ]
    )


def _multiplicative_is_slower(evidence: Evidence) -> Rule:
    def as_accurate(solver: str) -> Comparison:
        own, other = (_over_bars(evidence, evidence.scores, s) for s in (solver, "multiplicative"))
        text = f"Extra error of {label(solver)} over Multiplicative"
        return Comparison(text, own - other, ERROR, most=ERROR_MARGIN, is_condition=True)

    return AtLeast(
        1,
        [every([as_accurate(s), _slower(evidence, "multiplicative", s)]) for s in PROJECTED],
    )


def _extra_time(
    evidence: Evidence, constraint: int, baseline: int, least: float = -inf, most: float = inf
) -> Rule:
    def compared(name: str, solvers: tuple[str, ...], setting: Setting) -> Comparison:
        times = (
            average([evidence["times"][solver, c, *setting] for solver in solvers])
            for c in (constraint, baseline)
        )
        text = f"Extra time of constraint {constraint} over {baseline}, {name}, J = {setting[2]}"
        return Comparison(text, time_ratio(*times), TIME, least, most)

    settings = _figure_settings(evidence)
    overall = [compared("all solvers", SOLVERS, setting) for setting in settings]
    return every([*overall, compared("OPL", ("opl",), settings[0])])


def _complex_is_no_better(evidence: Evidence) -> Rule:
    def column(setting: Setting) -> Estimate:
        return average([evidence.scores[s, c, *setting] for s in SOLVERS for c in (0, 2)])

    excess = column((10, 12, 8)) - column((5, 7, 5))
    return Comparison(
        "Extra error of the complex model over the simple one", excess, ERROR, least=0
    )


def _saved_by_sparse_columns(evidence: Evidence, per_digit: int) -> tuple[str, Estimate, str]:
    errors = evidence.scores
    run = [key[2:] for key in errors if key[:2] == ("gpsr_bb", 3) and key[4] == per_digit]
    gains = [errors["gpsr_bb", 2, *setting] - errors["gpsr_bb", 3, *setting] for setting in run]
    return f"Fall in error with sparse columns of X, J = {per_digit}", average(gains), ERROR


_TIME_MARGIN = f"{TIME_MARGIN:g}%"
_TIMED_CASES = "over all solvers in each figure, and for the paper's example, OPL in Figure 1"

CLAIMS = [
    Claim(
        "1",
        "Sparse basis vectors lower the error for almost all solvers.",
        "On the mean over Table 1's settings, constraint 2 beats no constraint for at least five "
        "of the six solvers.",
        _sparse_basis_helps,
    ),
    Claim(
        "2",
        "Constraint 1 (sparse basis and rows of X) beats no constraint.",
        "Each solver is compared at each figure's setting; five in six comparisons must hold.",
        lambda evidence: _constraint_beats(evidence, 1, 0),
    ),
    Claim(
        "3",
        "Constraint 2 (sparse basis only) beats constraint 1.",
        "Each solver is compared at each figure's setting; five in six comparisons must hold.",
        lambda evidence: _constraint_beats(evidence, 2, 1),
    ),
    Claim(
        "4",
        "PSOP has the lowest error.",
        "In each figure, PSOP's lowest bar lies below every other solver's lowest bar.",
        _psop_is_best,
        remark_on_table=_columns_where_psop_is_best,
    ),
    Claim(
        "5",
        "Sparseness makes the error less sensitive to the settings.",
        "For every solver, the standard deviation of the error over Table 1's settings is smaller "
        "under constraint 2 than with no constraint.",
        _sparseness_steadies,
    ),
    Claim(
        "6",
        "PSOP and GPSR-BB are the most stable projected-gradient solvers.",
        "Each has a smaller standard deviation over Table 1's settings, averaged over constraints "
        "0 and 2, than OPL, Lin-PG and SCWA.",
        _most_stable,
    ),
    Claim(
        "7a",
        "PSOP is the slowest solver.",
        "On the mean over the figures' bars, PSOP takes longer than every other solver.",
        _psop_is_slowest,
    ),
    Claim(
        "7b",
        "GPSR-BB is the second fastest solver.",
        "On the mean over the figures' bars, and leaving PSOP aside, one solver is faster than "
        "GPSR-BB and three are slower.",
        _gpsr_bb_is_second_fastest,
    ),
    Claim(
        "8",
        "Multiplicative updates are slower than a projected-gradient solver of equal error.",
        "On the mean over the figures' bars, at least one projected-gradient solver is faster "
        f"with an error at most {ERROR_MARGIN:g} point higher.",
        _multiplicative_is_slower,
    ),
    Claim(
        "9a",
        "Constraint 2 adds little time.",
        f"It adds at most {_TIME_MARGIN}: {_TIMED_CASES}.",
        lambda evidence: _extra_time(evidence, 2, 0, most=TIME_MARGIN),
    ),
    Claim(
        "9b",
        "Constraint 1 adds much more time than constraint 2.",
        f"It takes at least {_TIME_MARGIN} longer: {_TIMED_CASES}.",
        lambda evidence: _extra_time(evidence, 1, 2, least=TIME_MARGIN),
    ),
    Claim(
        "10",
        "The complex model at 120 iterations does no better than the simple one at 35.",
        "On the mean over Table 1's twelve rows, the error at inner 10, outer 12, J = 8 is not "
        "below that at inner 5, outer 7, J = 5.",
        _complex_is_no_better,
    ),
    Claim(
        "11a",
        "Sparse columns of X help a complex model.",
        "For GPSR-BB, constraint 3 beats constraint 2 at J = 8.",
        lambda evidence: positive(*_saved_by_sparse_columns(evidence, 8)),
    ),
    Claim(
        "11b",
        "Sparse columns of X do not help a simple model.",
        f"For GPSR-BB, constraint 3 gains at most {ERROR_MARGIN:g} point on constraint 2 at J = 5.",
        lambda evidence: Comparison(*_saved_by_sparse_columns(evidence, 5), most=ERROR_MARGIN),
    ),
]
