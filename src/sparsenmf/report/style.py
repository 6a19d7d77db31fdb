"""One look for every picture: type, legends, axes and the two file formats."""

import textwrap
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Annotation
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter
from PIL import Image

from sparsenmf.report.looks import look
from sparsenmf.report.names import label

WIDTH = 7.2  # inches: two columns of a journal page
GREY = "#666666"
NOT_ON_DATA = "not-on-data"  # the gid of a figure that needs no notice about the data
PALE_BANDS = "pale-bands"  # the gid of one whose hues a palette would change

RC: dict[Any, Any] = {
    "font.size": 8.5,
    "axes.titlesize": 8.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.linewidth": 0.6,
    "figure.constrained_layout.h_pad": 0.06,
    "figure.constrained_layout.w_pad": 0.06,
    "figure.titlesize": 10,
    "figure.labelsize": 8.5,
    "grid.color": "#e6e6e6",
    "grid.linewidth": 0.5,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "legend.columnspacing": 1.4,
    "legend.handletextpad": 0.5,
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "pdf.fonttype": 42,
    "text.parse_math": False,  # a dollar sign in a user's name is text
}

_LETTERS_AN_INCH = 15  # at the size of a notice
_LOG_TICKS = {300: (1,), 30: (1, 3), 12: (1, 2, 5), 4: (1, 2, 3, 5)}  # by the span of the axis


def new_figure(title: str, height: float, width: float = WIDTH) -> Figure:
    figure = Figure(figsize=(width, height), layout="constrained")
    figure.suptitle(textwrap.fill(title, 90), x=0.01, ha="left")
    return figure


def solver_legend(
    holder: Figure | Axes, solvers: list[str], where: Any, columns: int = 1, **line: Any
) -> None:
    handles = [Line2D([], [], **look(solver), **line) for solver in solvers]
    holder.legend(handles, [label(solver) for solver in solvers], loc=where, ncols=columns)


def error_bars(value: Any, low: Any, high: Any) -> np.ndarray:
    """Matplotlib's form of intervals; one that is unknown has no length."""
    return np.nan_to_num(np.reshape([value - low, high - value], (2, -1))).clip(min=0)


def log_axis(axes: Axes, which: str) -> None:
    """Make an axis logarithmic, with plain numbers. Call it after plotting."""
    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    low, high = axis.get_view_interval()
    steps = next((steps for span, steps in _LOG_TICKS.items() if high > span * low), None)
    axis.set_major_locator(LogLocator(subs=steps) if steps else MaxNLocator(5, steps=[1, 2, 5, 10]))
    axis.set_major_formatter("{x:,g}")
    axis.set_minor_formatter(NullFormatter())


def save(figure: Figure, notice: str, png: Path, pdf: Path) -> None:
    """Write both formats, with the notice about the data below the title. No date is stored."""
    if notice:
        lines = textwrap.wrap(notice, int(_LETTERS_AN_INCH * figure.get_figwidth()))
        title = figure.suptitle(figure.get_suptitle() + "\n" * len(lines), x=0.01, ha="left")
        text = "\n".join(lines)
        figure.add_artist(Annotation(text, (0, 0), xycoords=title, va="bottom", color=GREY))
    raster = BytesIO()
    figure.savefig(raster, format="png", dpi=200, pil_kwargs={"compress_level": 0})
    figure.set_layout_engine("none")  # the layout is solved; solving it again doubles the time
    with Image.open(raster) as image:
        # A palette makes the file a third of the size, and the page embeds every picture.
        picture = image.convert("RGB")
        if figure.get_gid() != PALE_BANDS:
            picture = picture.quantize(256, Image.Quantize.MAXCOVERAGE)
        picture.save(png, dpi=(200, 200))
    figure.savefig(pdf, dpi=200, metadata={"CreationDate": None})
