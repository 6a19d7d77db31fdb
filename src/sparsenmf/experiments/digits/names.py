"""How the digits paper names its cells."""

CONSTRAINTS = {
    0: "no constraint",
    1: "sparse basis and rows of X",
    2: "sparse basis",
    3: "sparse basis and columns of X",
}

Setting = tuple[int, int, int]  # inner iterations, outer iterations, basis vectors a digit (J)

COLUMNS: list[Setting] = [
    (4, 6, 5),
    (5, 7, 5),
    (6, 8, 5),
    (8, 10, 5),
    (4, 6, 8),
    (6, 8, 8),
    (8, 10, 8),
    (10, 12, 8),
]


def describe_setting(inner: int, outer: int, per_digit: int) -> str:
    return f"inner {inner}, outer {outer}, J = {per_digit}"
