"""How the piano paper names its cells."""

Column = tuple[str, int]  # scope, atoms

COLUMNS: list[Column] = [("joint", 88), ("joint", 176), ("joint", 264), ("piece", 88)]
SMALL, MIDDLE, LARGE, ALONE = COLUMNS


def describe_column(scope: str, atoms: int) -> str:
    return f"joint, {atoms} atoms" if scope == "joint" else f"each piece alone, {atoms} atoms"
