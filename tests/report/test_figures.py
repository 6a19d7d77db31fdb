import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.text import Text
from PIL import Image, ImageColor
from scipy.spatial.distance import pdist

from sparsenmf.experiments.digits import figures as digits
from sparsenmf.experiments.piano import figures as piano
from sparsenmf.files import load_arrays
from sparsenmf.report import looks, style
from sparsenmf.report.names import LABELS
from sparsenmf.report.tables import read_table, read_tables

SETTING = (5, 7, 5)


def texts(figure):
    return {text.get_text().replace("\n", "") for text in figure.findobj(Text)}


def test_every_picture_is_written_in_both_formats(report):
    assert len(report.figures) == 13
    for png in report.figures:
        with Image.open(png) as image:
            assert np.asarray(image.convert("L")).std() > 10, png.name
        assert png.with_suffix(".pdf").read_bytes().startswith(b"%PDF")


def test_the_bars_show_the_tables_errors_and_intervals_in_each_solvers_colour(report):
    table = read_table(report.table("digits"))
    rows = table.query("inner == 5 and per_digit == 5")
    whiskers, bars = digits.error_and_time(1, SETTING, table, None, None).axes[0].containers
    assert [bar.get_height() for bar in bars] == rows["error_pct"].tolist()
    ends = np.array(whiskers.lines[2][0].get_segments())[:, :, 1]
    assert ends == pytest.approx(rows[["low_pct", "high_pct"]].to_numpy())
    expected = [looks.colour(solver).lower() for solver in rows["solver"]]
    assert [to_hex(bar.get_edgecolor()) for bar in bars] == expected


def test_an_added_solver_appears_unasked(report, newcomer):
    tables = read_tables([*report.tables, *report.measured.values()])
    figures = [
        digits.error_and_time(1, SETTING, tables["digits"], tables["digits_times"], None),
        digits.basis_images(load_arrays(report.measured["digits_bases"]), SETTING),
        digits.against_time(tables["digits_traces"], "cost", SETTING),
        piano.scores(tables["piano"]),
        piano.against_threshold(tables["piano_counts"]),
    ]
    assert all(newcomer in texts(figure) for figure in figures)


@pytest.mark.parametrize("seed", range(20))
def test_any_twelve_solvers_are_easy_to_tell_apart(seed):
    known = np.random.default_rng(seed).permutation(list(LABELS))[: seed % 13]
    names = [*known, *(f"mine_{n}" for n in range(12 - len(known)))]
    looks.use_solvers(names)
    assert len({looks.look(name)["marker"] for name in names}) == 12
    # Pillow's CIELAB, in which 2.3 is just noticeable.
    strip = Image.new("RGB", (12, 1))
    strip.putdata([ImageColor.getrgb(looks.colour(name)) for name in names])
    lightness, *hues = (np.array(band, float)[0] for band in strip.convert("LAB").split())
    assert pdist(np.column_stack([lightness / 2.55, *hues])).min() > 18
    looks.use_solvers([])


def test_the_roll_counts_hits_misses_and_false_alarms(report):
    example = load_arrays(report.measured["piano_example"])
    roll, salience = np.zeros((88, 10), bool), np.zeros((88, 10))
    roll[40, :6], salience[40, :5], salience[50, :2] = True, 1, 0.1
    salience[60] = 0.01  # 40 dB down, below the threshold of -30
    example |= {"roll": roll, "salience": salience}
    shown = texts(piano.piano_roll(example, read_table(report.table("piano"))))
    assert {"Hits: 5", "Misses: 1", "False alarms: 2"} <= shown


def test_a_saved_picture_carries_the_notice_and_repeats_byte_for_byte(tmp_path):
    files = []
    for name in "ab":
        figure = style.new_figure("Title", 1, 2)
        files.append((tmp_path / f"{name}.png", tmp_path / f"{name}.pdf"))
        style.save(figure, "Demo data", *files[-1])
        assert "Demo data" in texts(figure)
    assert [path.read_bytes() for path in files[0]] == [path.read_bytes() for path in files[1]]


def test_each_cost_has_an_axis_of_its_own(report):
    timings = read_table(report.measured["piano_timings"])
    names = {"kl": "kl", "kl_cd": "kl", "hellinger": "hellinger"}
    costs = timings["solver"].map(names).fillna("hellinger, delta 0.02")
    panels = piano.cost_against_time(timings.assign(cost_name=costs)).axes
    assert {axes.get_title(): len(axes.lines) for axes in panels} == {
        "KL divergence": 2,
        "Hellinger distance": 1,
        "Hellinger distance, delta 0.02": 1,
    }
