"""The two halves of the paper's Table 1: a reading is chosen on one, and judged on the other."""

from itertools import product

from sparsenmf.experiments.digits.names import COLUMNS

CHOSEN_ON, HELD_OUT = "chosen_on", "held_out"

_SOLVERS = ("gpsr_bb", "psop", "opl", "lin_pg", "multiplicative", "scwa")  # in the paper's order
_CONSTRAINTS = (0, 2)

# A cell is chosen on when the places of its solver, constraint and column have an even sum. So each
# half has, for every solver and constraint, two columns at J = 5 and two at J = 8.
HALF_OF: dict[tuple[str, int, int, int, int], str] = {
    (solver, constraint, *setting): HELD_OUT if (row + level + column) % 2 else CHOSEN_ON
    for (row, solver), (level, constraint), (column, setting) in product(
        enumerate(_SOLVERS), enumerate(_CONSTRAINTS), enumerate(COLUMNS)
    )
}
