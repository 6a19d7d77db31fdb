"""What the commands share: option types, the overwrite guard and the progress bar."""

import argparse
import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sparsenmf.errors import InputError


def whole_number(minimum: int) -> Callable[[str], int]:
    """Return an argparse type for integers from ``minimum`` up."""

    def parse(text: str) -> int:
        if not text.isdecimal() or int(text) < minimum:
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from {minimum} up")
        return int(text)

    return parse


def add_output_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", required=True, type=Path, metavar="DIR", help="folder to write to; made if missing"
    )
    parser.add_argument("--force", action="store_true", help="replace earlier results in DIR")


def add_device_option(add_argument: Callable[..., object]) -> None:
    add_argument(
        "--device",
        choices=("cpu", "cuda"),
        default="cpu",
        help="cuda runs on an NVIDIA GPU, and needs the extra of that name (default: cpu)",
    )


def guard_outputs(outputs: Iterable[Path], *, force: bool, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work, outputs that cannot be written or would replace something.

    ``force`` allows replacing a file, but never one of the command's own ``inputs``.
    """
    sources = [path for path in inputs if path.exists()]
    for path in outputs:
        folder = next(parent for parent in path.absolute().parents if os.path.lexists(parent))
        if not folder.is_dir():
            raise InputError(
                f"Cannot write {path}: {folder} is not a folder. Choose another place."
            )
        if not os.access(folder, os.W_OK | os.X_OK):
            raise InputError(f"Cannot write {path}: {folder} is read-only. Choose another place.")
        if path.is_dir():
            raise InputError(f"Cannot write {path}: it is a folder. Choose another place.")
        if path.exists() and any(path.samefile(source) for source in sources):
            raise InputError(f"Writing {path} would replace an input. Choose another place.")
        if os.path.lexists(path) and not force:
            raise InputError(f"{path} exists. Choose another place, or add --force to replace it.")


@contextmanager
def noting_warnings() -> Iterator[list[str]]:
    """Yield a list that gets the text of each warning, which is still shown at once."""
    noted: list[str] = []
    show = warnings.showwarning

    def note(message: Warning | str, *rest: Any, **named: Any) -> None:
        noted.append(str(message))
        show(message, *rest, **named)

    with warnings.catch_warnings():
        warnings.showwarning = note
        yield noted


def progress(description: str, total: int | None = None, unit: str = "step") -> Any:
    """Return a tqdm bar on standard error that shows on a terminal only, and leaves no trace."""
    from tqdm import tqdm

    return tqdm(desc=description, total=total, unit=unit, disable=None, leave=False)
