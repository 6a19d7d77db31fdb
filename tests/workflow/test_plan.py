"""From a config to cells, or to one clear message."""

import csv

import numpy as np
import pytest
import soundfile
import yaml
from support.checkout import REPOSITORY, merged_config, planned_run

from sparsenmf import InputError
from sparsenmf.experiments.digits.cells import Cell
from sparsenmf.pipeline.methods import rule_solver_names
from sparsenmf.pipeline.planned import PlannedRun


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


plan = planned_run


def published(paper, fields):
    with (REPOSITORY / f"config/published/{paper}.tsv").open() as file:
        return {tuple(row[name] for name in fields) for row in csv.DictReader(file, delimiter="\t")}


def test_the_default_run_has_every_published_cell():
    base, (digits, piano) = plan().base, plan().papers.values()
    table = {tuple(map(str, cell)) for cell in digits.grid(base, "table")}
    assert table == published("digits", Cell._fields) and len(table) == 96
    assert len(digits.cells(base)) == 96 + 6 + 18 + 2
    cells = {tuple(map(str, cell[:3])) for cell in piano.cells(base)}
    newton = {("kl_cd", "joint", "88"), ("hellinger_cd", "joint", "88")}
    assert cells - newton == published("piano", ("solver", "scope", "atoms")) and len(cells) == 29
    assert len(piano.pieces(base)) == 19


def test_every_default_variant_changes_something():
    default = plan()
    assert sum(len(paper.variants) for paper in default.papers.values()) > 15
    assert not default.idle_variants


def test_variants_that_change_nothing_are_named():
    entries = [
        {"setting": "options.hit.warmup", "values": [10, 30]},
        {"setting": "options.hit.delta", "values": [0.1], "cells": ["joint-246"]},
        {"setting": "options.opl.inner", "values": [2]},
    ]
    idle = plan({"sensitivity": entries}).idle_variants
    assert idle == ["hit.warmup=30", "hit.delta=0.1", "opl.inner=2"]


def test_one_paper_alone_leaves_the_report_of_both_in_place():
    assert plan({"papers": "digits"}).out == "results/papers/only/digits"
    assert plan({"papers": "digits", "run": "mine"}).out == "results/mine"


def test_the_demo_lists_every_solver_and_downloads_nothing():
    demo = plan(files=("config", "demo"))
    assert demo.solvers == plan().solvers
    assert demo.out == "results/demo" and not any(paper.data for paper in demo.papers.values())


def test_values_as_the_command_line_and_yaml_leave_them_mean_the_same():
    typed = {"piano": {"seconds": 10.0, "seeds": [1, 2], "comb": {"divide": False}}}
    typed |= {
        "options": {"psop": {"regularization": 1e-7}},
        "solvers": ["hit", "psop"],
        "run": "r7",
    }
    text = {"piano": {"seconds": "10", "seeds": "1,2", "comb": {"divide": "false"}}}
    text |= {"options": {"psop": {"regularization": "1e-7"}}, "solvers": "PSOP, hit,", "run": "r7"}
    assert repr(plan(text).record()["solvers"]) == repr(plan(typed).record()["solvers"])
    assert repr(plan(text).base.settings["piano"]) == repr(plan(typed).base.settings["piano"])
    assert plan(text).out == "results/r7/only/hit+psop"


@pytest.mark.parametrize(
    "text",
    [
        "run: 2027_03_09",
        "run: 1.10",
        "run: 2027-03-09",
        "run: no",
        "run: .inf",
        "mirror: 010",
        "solvers: 7",
        "piano: {pieces: [01_02]}",
        "presets: {1.10: {solver: hit}}",
        "presets: {tight: {solver: hit, label: 0.10}}",
        "options: {7: {delta: 1}}",
        "compare: {datasets: [{name: 1.10, path: a.csv}]}",
        "compare: {datasets: [{path: a.csv, label_columns: [1_0]}]}",
    ],
)
def test_a_name_that_was_not_read_as_text_is_refused(text):
    config = merged_config(yaml.safe_load(text), files=("config",))
    plans = {name: type(each) for name, each in plan().experiments.items()}
    with pytest.raises(InputError, match=r"(with a letter|another), or quote it in a config file"):
        PlannedRun(config, REPOSITORY, plans)


def test_a_quoted_number_is_a_name():
    assert plan({"run": "1.10"}).out == "results/1.10"


def variant(setting, value):
    return {"sensitivity": [{"setting": setting, "values": [value]}]}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"digits": {"rnus": 3}}, "Unknown digits setting 'rnus'. Did you mean 'runs'"),
        ({"piano": {"comb": {"partial": 3}}}, "piano.comb setting 'partial'. Did you mean"),
        ({"digits": {"runs": 0}}, "digits.runs is not valid: 0 is less than the minimum"),
        ({"digits": None}, "digits is not valid"),
        ({"piano": {"seconds": "nan"}}, "piano.seconds is nan"),
        ({"piano": {"pieces": "some"}}, 'Give "all"'),
        ({"piano": {"pieces": ["alb_se3"]}}, "Unknown piece 'alb_se3'. Did you mean 'alb_se2'"),
        ({"piano": {"sweep": {"lowest_db": -5}}}, "Swap them"),
        ({"solvers": "hit,hcs"}, "Unknown solver 'hcs'"),
        ({"solvers": "hit", "papers": ["digits"]}, "Add it to digits.solvers"),
        ({"options": {"hitt": {"delta": 1}}}, "Unknown solver 'hitt'. Did you mean 'hit'"),
        ({"options": {"hit": {"detla": 1}}}, "hit option 'detla'. Did you mean 'delta'"),
        ({"options": {"hit": {"warmup": -1}}}, "warmup of hit must be"),
        ({"options": {"opl": {"inner": 3}}}, "would have no effect"),
        ({"digits": {"solvers": ["harmonic"]}}, "Take it out of digits.solvers"),
        ({"digits": {"solvers": []}, "papers": ["digits"]}, "nothing to run"),
        ({"digits": {"train": 1001}}, "1100 images"),
        (
            {"digits": {"table": {"settings": [{"inner": 1, "outer": 1, "per_digit": 26}]}}},
            "rank 260, more than the 256 pixels.*at most 25",
        ),
        ({"piano": {"piece_atoms": [2000]}}, "Rank 2000 is impossible.*piano.piece_atoms"),
        ({"piano": {"joint_atoms": [0]}}, "joint_atoms.0 is not valid"),
        ({"run": "../x"}, "run is not valid"),
        ({"run": "Reference"}, "committed results"),
        ({"run": "demo"}, "results/demo is kept"),
        ({"digits": {"edition": "demo"}}, "results/papers is kept"),
        ({"run": "x", "digits": {"edition": "demo"}}, "cannot mix demo data"),
        ({"run": "x", "piano": {"edition": "own"}}, "Set piano.path"),
        ({"run": "x", "piano": {"path": "music"}}, "Set the edition to own"),
        ({"run": "x", "piano": {"edition": "own", "path": "music"}}, "music"),
        ({"presets": {"hit": {"solver": "hit"}}}, "preset 'hit' needs another name"),
        ({"presets": {"a": {"solver": "hitt"}}}, "presets.a: Unknown solver 'hitt'"),
        ({"presets": {"a": {"delta": 1}}}, "presets.a is not valid.*needs a solver"),
        (
            {"presets": {"a": {"solver": "hit", "detla": 1}}, "piano": {"solvers": ["a"]}},
            "presets.a or options.hit: Unknown hit option 'detla'",
        ),
        (
            {"presets": {"a": {"solver": "opl", "constraint": 2}}, "digits": {"solvers": ["a"]}},
            "presets.a.constraint would have no effect",
        ),
        ({"beyond": {"piano": {"candidates": ["hitt"]}}}, "Unknown solver 'hitt'"),
        ({"mirror": "nowhere"}, "mirror nowhere is neither"),
        (variant("options.hit.detla", 1), "variant hit.detla=1: Unknown hit option"),
        (variant("piano.comb.partials", 0), "variant piano.comb.partials=0: .*not valid"),
        (variant("options.hitt.delta", 1), "Unknown solver 'hitt'"),
        (variant("piano.seconds", 5), "Give options.SOLVER.OPTION"),
    ],
)
def test_a_bad_setting_is_named(changes, message):
    with pytest.raises(InputError, match=message):
        plan(changes)


@pytest.mark.parametrize("frames", [None, 0])
def test_an_empty_recording_is_named_before_any_job(tmp_path, frames):
    (tmp_path / "music").mkdir()
    (tmp_path / "music/hush.tsv").write_text("OnsetTime\tOffsetTime\tMidiPitch\n0\t1\t60\n")
    (tmp_path / "music/hush.wav").touch()
    if frames is not None:
        soundfile.write(tmp_path / "music/hush.wav", np.zeros(frames), 16_000)
    with pytest.raises(InputError, match=r"hush\.wav"):
        plan({"run": "mine", "piano": {"edition": "own", "path": str(tmp_path / "music")}})


def test_an_option_that_the_cells_override_is_named():
    run = plan({"papers": ["digits"], "digits": {"solvers": ["kl", "opl"]}})
    assert run.notices == [
        "options.kl.iterations would have no effect on digits: each cell sets it."
    ]


def test_a_preset_is_its_solver_with_its_own_options_over_the_configured_ones():
    presets = {
        "tight": {"solver": "hit", "delta": "0.04"},
        "warm": {"solver": "scwa", "warm": True},
    }
    changes = {"presets": presets, "options": {"hit": {"warmup": 7}, "tight": {"iterations": 3}}}
    run = plan(changes | {"piano": {"solvers": ["hit", "tight"]}, "digits": {"solvers": ["warm"]}})
    hit, tight = run.methods["hit"], run.methods["tight"]
    assert tight.solver == "hit" and hit.options["delta"] == 0.02
    assert tight.options == hit.options | {"delta": 0.04, "iterations": 3, "warmup": 7}
    cell = run.papers["digits"].cells(run.base)[0]
    assert cell.folder.startswith("digits/warm/") and cell.stages(run.base)["factors"]["warm"]


@pytest.mark.parametrize(
    ("changes", "differs"),
    [
        ({"digits": {"runs": 3}, "piano": {"pieces": 19, "seeds": [4]}}, False),
        ({"digits": {"train": 200}, "piano": {"pieces": 3}}, True),
        ({"digits": {"test": 50}, "piano": {"seconds": None}}, True),
    ],
)
def test_a_departure_from_a_papers_protocol_is_seen(changes, differs):
    assert [bool(each.scope["departure"]) for each in plan(changes).papers.values()] == [
        differs
    ] * 2


def test_a_recording_without_labels_is_named_before_any_job(tmp_path):
    (tmp_path / "music").mkdir()
    (tmp_path / "music/lonely.wav").touch()
    with pytest.raises(InputError, match="lonely"):
        plan({"run": "mine", "piano": {"edition": "own", "path": str(tmp_path / "music")}})


@pytest.mark.parametrize("name", ["hit", "My Solver", "problems"])
def test_a_rule_cannot_take_a_name_that_is_used_or_unusable(tmp_path, name):
    (tmp_path / f"{name}.smk").touch()
    with pytest.raises(InputError, match="needs another name"):
        rule_solver_names(tmp_path)
