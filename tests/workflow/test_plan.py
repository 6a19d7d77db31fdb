"""From a config to cells, or to one clear message."""

import csv

import pytest
from support.checkout import REPOSITORY, merged_config

from sparsenmf import InputError
from sparsenmf.pipeline.plan import digits, piano
from sparsenmf.pipeline.plan.run import make_plan
from sparsenmf.pipeline.plan.solvers import rule_solver_names


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def plan(changes=None):
    return make_plan(merged_config(changes or {}, files=["config"]), REPOSITORY)


def published(paper, fields):
    with (REPOSITORY / f"config/published/{paper}.tsv").open() as file:
        return {tuple(row[name] for name in fields) for row in csv.DictReader(file, delimiter="\t")}


def test_the_default_run_has_every_published_cell():
    base = plan().base
    table = {tuple(map(str, cell)) for cell in digits.grid(base, "table")}
    assert table == published("digits", digits.DigitsCell._fields) and len(table) == 96
    assert len(digits.cells(base)) == 96 + 6 + 18 + 2
    cells = {tuple(map(str, cell[:3])) for cell in piano.cells(base)}
    newton = {("kl_cd", "joint", "88"), ("hellinger_cd", "joint", "88")}
    assert cells - newton == published("piano", ("solver", "scope", "atoms")) and len(cells) == 29
    assert len(base.pieces) == 19


def test_every_default_variant_changes_something():
    default = plan()
    assert len(default.variants) > 15 and not default.idle_variants()


def test_variants_that_change_nothing_are_named():
    entries = [
        {"setting": "options.hit.warmup", "values": [10, 30]},
        {"setting": "options.hit.delta", "values": [0.1], "cells": ["joint-246"]},
        {"setting": "options.opl.inner", "values": [2]},
    ]
    idle = plan({"sensitivity": entries}).idle_variants()
    assert idle == ["hit.warmup=30", "hit.delta=0.1", "opl.inner=2"]


def test_one_paper_alone_leaves_the_report_of_both_in_place():
    assert plan({"papers": "digits"}).out == "results/papers/only/digits"
    assert plan({"papers": "digits", "run": "mine"}).out == "results/mine"


def test_the_demo_lists_every_solver_and_downloads_nothing():
    demo = make_plan(merged_config(), REPOSITORY)
    assert demo.base.names == plan().base.names
    assert demo.out == "results/demo" and not demo.record()["data"]


def test_values_as_the_command_line_and_yaml_leave_them_mean_the_same():
    typed = {"piano": {"seconds": 10.0, "seeds": [1, 2], "comb": {"divide": False}}}
    typed |= {"options": {"psop": {"regularization": 1e-7}}, "solvers": ["hit", "psop"], "run": "7"}
    text = {"piano": {"seconds": "10", "seeds": "1,2", "comb": {"divide": "false"}}}
    text |= {"options": {"psop": {"regularization": "1e-7"}}, "solvers": "PSOP, hit,", "run": 7}
    assert repr(plan(text).base.solvers) == repr(plan(typed).base.solvers)
    assert repr(plan(text).base.settings["piano"]) == repr(plan(typed).base.settings["piano"])
    assert plan(text).out == "results/7/only/hit+psop"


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
        ({"solvers": "opl", "papers": ["piano"]}, "Add it to piano.solvers"),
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


def test_a_damaged_download_that_is_already_there_is_refused(tmp_path):
    (tmp_path / "data/usps").mkdir(parents=True)
    (tmp_path / "data/usps/usps_all.mat").write_bytes(b"another edition")
    with pytest.raises(InputError, match=r"usps_all\.mat does not have the checksum.*Delete it"):
        plan()


def test_a_recording_without_labels_is_named_before_any_job(tmp_path):
    (tmp_path / "music").mkdir()
    (tmp_path / "music/lonely.wav").touch()
    with pytest.raises(InputError, match="lonely"):
        plan({"run": "mine", "piano": {"edition": "own", "path": "music"}})


@pytest.mark.parametrize("name", ["hit", "My Solver", "problems"])
def test_a_rule_cannot_take_a_name_that_is_used_or_unusable(tmp_path, name):
    (tmp_path / f"{name}.smk").touch()
    with pytest.raises(InputError, match="needs another name"):
        rule_solver_names(tmp_path)
