"""The one error that bad input raises."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Data, a file or a setting cannot be used. The message names the cause and the fix."""


def unknown_name(kind: str, name: object, known: Iterable[str]) -> InputError:
    """Build the error for a misspelt name, with the nearest known one as a hint."""
    choices = sorted(known)
    nearest = get_close_matches(str(name).lower(), choices, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return InputError(f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(choices)}.")
