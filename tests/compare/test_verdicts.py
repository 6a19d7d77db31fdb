"""Verdicts that a reviewer would check, each from a contest with solvers that the test writes."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from scipy import stats
from support.contest import Played, own_solvers, planned

from sparsenmf import InputError, factorize
from sparsenmf.core.starts import STARTS
from sparsenmf.experiments.compare import figures, rank_figures, standings, sweep_figures, tables
from sparsenmf.experiments.compare.contest import CANNOT, FAILED, Contest, Problem, Result
from sparsenmf.experiments.compare.demo import demo_spectra, demo_text
from sparsenmf.experiments.compare.pace import Trace, keeping
from sparsenmf.experiments.compare.posing import hidden_cells
from sparsenmf.experiments.compare.sources import read_side
from sparsenmf.files import load_arrays

SOLVERS = {
    # It knows the answer, as a good regulariser would, and its weight trades error for angle.
    "oracle": """
from sparsenmf.experiments.compare.demo import demo_spectra
REGULARISED = True
def solve(data, dictionary, activations, *, weight: float = 1.0):
    blur = 0.2 * (1 - weight) * dictionary.mean(0) * abs(np.linalg.svd(data, False)[0][:, :1])
    dictionary[:] = demo_spectra().true_atoms + blur
    activations[:] = np.maximum(np.linalg.pinv(dictionary) @ data, 0) * (1 - 0.1 * weight)
    yield
""",
    "picker": """
def solve(data, dictionary, activations, *, iterations: int = 1):
    dictionary[:], activations[:] = data[:, : len(activations)] + 0.01, 1
    for _ in range(iterations):
        activations *= dictionary.T @ data / (dictionary.T @ dictionary @ activations)
        dictionary *= data @ activations.T / (dictionary @ activations @ activations.T)
        yield
""",
    "drawing": """
def solve(data, dictionary, activations, *, seed: int = 0):
    dictionary[:] = 1 + seed + np.random.default_rng(seed).random(dictionary.shape)
    yield
""",
    # It ends a little lower if it dawdles first.
    "dawdler": """
def solve(data, dictionary, activations, *, wait: int = 0):
    for _ in range(wait):
        yield
    dictionary[:] = data.mean(axis=1, keepdims=True) * (1 if wait else 1.001) / len(activations)
    activations[:] = 1
    yield
""",
    "asking": """
SIDE = ["graph", "size"]
def solve(data, dictionary, activations, *, graph=None, size=None):
    assert graph.format == "csc" and not size.flags.writeable
    dictionary[:] = graph[2, 1] * size[1]
    yield
""",
}
SPECTRA = Problem("demo_spectra", 3)
SHORT = {"budget": {"iterations": 30}, "seeds": 3, "tune_seeds": 1, "datasets": ["demo_spectra"]}


@pytest.fixture(scope="module", autouse=True)
def _solvers(tmp_path_factory):
    with own_solvers(tmp_path_factory.mktemp("solvers"), SOLVERS):
        yield


def stored(played, solver, problem=SPECTRA):
    return load_arrays(
        played.contest.results[problem][solver].batches[0].path.parent / "factors.npz"
    )


def test_built_in_rivals_run_in_their_general_form_and_the_papers_cells_stay():
    presets = {"cold": {"solver": "scwa", "warm": False}, "few": {"solver": "scwa", "inner": 2}}
    plan = planned({"solvers": ["scwa", "gpsr_bb", *presets]}, presets=presets)
    about = plan.contest()["solvers"]
    assert [about[name]["options"]["warm"] for name in ("scwa", "cold", "few")] == [
        True,
        False,
        True,
    ]
    assert (
        about["gpsr_bb"]["general"]["max_step"]
        == plan.options("gpsr_bb", "demo_text", {})["max_step"]
        > 1e6
    )
    assert plan.options("gpsr_bb", "demo_text", {"max_step": 1})["max_step"] == 1
    paper = plan.run.methods
    assert not paper["scwa"].options["warm"] and paper["gpsr_bb"].options["max_step"] == 1
    asked = planned({"solvers": ["gpsr_bb"]}, options={"gpsr_bb": {"max_step": 9}})
    assert asked.options("gpsr_bb", "demo_text", {})["max_step"] == 9


@pytest.fixture(scope="module")
def regularised(tmp_path_factory):
    section = {"candidates": ["oracle"], "solvers": ["sklearn_cd", "picker"]}
    section |= {"tune": {"oracle": {"weight": [0, 0.9]}}}
    return Played(tmp_path_factory.mktemp("regularised"), SHORT | section)


def test_a_regularised_candidate_is_ranked_and_tuned_by_its_task(regularised, tmp_path):
    assert regularised.table("ranking")["solver"][0] == "oracle"
    assert regularised.table("tuning").query("chosen")["options"].tolist() == ["weight = 0.9"]
    assert re.match(
        r"NMF solvers compared oracle \(tuned on the truth\) ranks 1st of 3 on angle; it wins on "
        r"angle \(2 of 2 comparisons\), and loses on relative error \(\d of 2\)",
        regularised.words(),
    )
    section = regularised.plan.settings | {"rank_by": "relative_error"}
    by_error = Played(tmp_path, section)
    assert by_error.table("ranking")["solver"][0] == "sklearn_cd"
    assert by_error.table("tuning").query("chosen")["options"].tolist() == ["weight = 0"]
    assert "oracle (tuned) &" in by_error.latex("ranking")


def test_with_no_candidate_any_regularised_solver_has_the_task_rank():
    assert planned({"solvers": ["hals", "oracle"]}).rank_by("demo_spectra") == "angle"
    rival = planned({"solvers": ["oracle"], "candidates": ["hals"]})
    assert rival.rank_by("demo_spectra") == "relative_error"


def test_a_set_without_the_metric_tunes_a_regularised_solver_by_its_own_task():
    section = {"solvers": ["oracle"], "rank_by": "angle", "tune": {"oracle": {"weight": [0, 1]}}}
    assert planned(section).choosing("oracle", "demo_text")["metrics"][:2] == ["angle", "nmi"]


def test_the_sentence_leads_with_the_metric_that_ranks_and_unranked_sets_are_named(tmp_path):
    section = {"candidates": ["sklearn_cd"], "solvers": ["dawdler"], "rank_by": "angle"}
    section |= {"datasets": ["demo_digits", "demo_spectra"], "start": "nndsvda"}
    words = Played(tmp_path, SHORT | section).words()
    assert "ranks 1st of 2 on angle; it wins on angle (1 of 1 comparisons), " in words
    assert "No solver has that metric on demo_digits." in words


def test_tuning_follows_a_time_too(tmp_path):
    section = SHORT | {"solvers": ["dawdler"], "tune": {"dawdler": {"wait": [3, 0]}}}
    played = Played(tmp_path / "time", section | {"rank_by": "iterations_to_1pct"})
    assert played.table("tuning")[["mean", "chosen"]].to_numpy().tolist() == [[4, False], [1, True]]
    assert "Its tuning saw this very run" in played.words()
    assert Played(tmp_path / "cost", section).table("tuning")["chosen"].tolist() == [True, False]


def test_a_rule_that_overran_at_every_point_of_its_grid_has_failed(regularised):
    contest = Contest(regularised.about, regularised.results)
    contest.choices[SPECTRA, "oracle"] |= {"point": None, "failures": {"a": "It overran."}}
    status = tables.all_tables(contest)["status"].set_index("solver")
    assert status.loc["oracle", "reason"] == "Every point of its grid failed. It overran."


def test_a_tuned_solver_is_marked_with_its_values(regularised):
    for name in ("leaderboard", "ranking", "set_demo_spectra", "pairs_oracle"):
        assert "oracle (tuned on the truth) has weight = 0.9 (on the truth)." in regularised.latex(
            name
        )
    for name in ("leaderboard", "ranking"):
        tuned = regularised.table(name).dropna(subset="tuned")
        assert {*tuned["solver"]} == {"oracle"}
        assert {*tuned["tuned"]} == {"weight = 0.9 (on the truth)"}


def test_equal_runs_are_no_replicates(regularised):
    board = regularised.table("leaderboard").query("metric == 'angle'").set_index("solver")
    assert board["low"].isna().to_dict() == {"oracle": False, "sklearn_cd": False, "picker": True}
    duels = regularised.table("pairs").query("metric == 'angle'").set_index("rival")
    assert duels.loc["picker", ["low", "high", "p", "p_uncorrected"]].isna().all()
    assert duels["outcome"]["picker"] == "win" and duels["p"]["sklearn_cd"] < 0.05
    assert "Every seed gave the same atoms" in regularised.words()


def test_nor_are_runs_from_one_start_that_the_clock_cuts_at_different_points(tmp_path):
    presets = {
        "drawn": {"solver": "sklearn_mu", "start": "random"},
        "pure": {"solver": "sklearn_mu", "start": "spa"},
    }
    section = {"solvers": ["sklearn_mu", *presets], "start": "nndsvda"}
    played = Played(tmp_path, SHORT | section | {"budget": {"seconds": 0.02}}, presets=presets)
    results = played.contest.results[SPECTRA]
    assert [one.is_one_run for one in results.values()] == [True, False, True]
    assert played.table("pairs")["p"].isna().all()
    data = demo_spectra().matrix.astype(np.float32)
    for solver, start in (("sklearn_mu", "nndsvda"), ("pure", "spa")):
        fit = factorize(
            data, 3, "multiplicative", start=STARTS[start](data, 3, 0), inner=1, outer=1
        )
        assert results[solver].traces[2].points[0, 2] == pytest.approx(fit.costs[0], rel=1e-2)


def test_nor_does_the_rounding_of_an_end_make_them_so():
    whole = np.array([[1, 0.1, 9], [2, 0.2, 5], [3, 0.3, 4], [4, 0.4, 3]])
    for count in (1, 3):
        cut = whole[:count].copy()
        cut[-1, 2] *= 1 + 1e-8
        assert Trace(cut).retraces(Trace(whole))
        assert not Trace(cut * [1, 1, 1.001]).retraces(Trace(whole))


def test_held_out_errors_are_replicates_even_from_one_start(tmp_path):
    presets = {"brief": {"solver": "hals", "iterations": 1}}
    section = {"solvers": ["hals", "brief"], "start": "nndsvda", "metrics": ["held_out_error"]}
    pairs = Played(tmp_path, SHORT | section, presets=presets).table("pairs")
    assert set(pairs.dropna(subset="p")["metric"]) == {"held_out_error"}


@pytest.mark.parametrize("clock", ["iterations", "seconds"])
def test_a_few_long_starts_break_the_budget(clock):
    short, long = (Trace(np.array([[amount, amount, 1.0]])) for amount in (10, 100))
    assert keeping([short] * 3, clock, 10) == "kept"
    assert keeping([short, short, long], clock, 10) == "overran"


@pytest.mark.parametrize("more", [{}, {"purity": [0.9, 1]}], ids=["curves", "phases"])
def test_a_broken_budget_is_marked_in_a_sweep(tmp_path, more):
    generate = {"features": 8, "samples": 20, "rank": 2, "snr_db": [10, 20]} | more
    section = {"solvers": ["picker"], "datasets": [{"generate": generate}], "seeds": 1}
    played = Played(tmp_path, section | {"budget": {"iterations": 30}, "rank_by": "angle"})
    next(iter(played.contest.datasets.values()))["budget"] = 29
    made = tables.all_tables(played.contest)
    budgets = made["sweeps"].query("metric == 'angle'")["budget"].tolist()
    assert budgets[0] == "overran" and set(budgets[1:]) == {"kept"}
    figure = sweep_figures.sweep(played.contest, "planted", made["leaderboard"])
    assert sum(text.get_text().endswith("*") for text in figure.axes[0].texts) == 1
    assert "* It overran the budget." in " ".join(figure.get_suptitle().split())


def test_the_profile_counts_no_time_past_the_budget_and_no_set_that_a_solver_cannot_take(
    regularised,
):
    def result(*points):
        return Result("ran", traces=[Trace(np.array(points, float))] * 3)

    about = regularised.about["datasets"]["demo_spectra"]
    plan = regularised.about | {"datasets": dict.fromkeys("ab", about)}
    contest = Contest(plan, [])
    quick, late = result([1, 1, 1]), result([1, 1, 9], [31, 2, 2], [32, 3, 1])
    contest.results = {
        Problem("a", 3): {"oracle": quick, "sklearn_cd": quick, "picker": late},
        Problem("b", 3): {"oracle": Result(CANNOT), "sklearn_cd": quick, "picker": late},
    }
    ratios = {name: its.tolist() for name, its in figures.slowness(contest, 0.01).items()}
    assert ratios == {"oracle": [1] * 3, "sklearn_cd": [1] * 6, "picker": [np.inf] * 6}


@pytest.mark.parametrize("name", ["graph.csv", "graph.npy", "graph.npz"])
def test_a_side_array_may_be_negative(tmp_path, name):
    laplacian = np.array([[1, -1, 0], [-1, 2.5, -1.5], [0, -1.5, 1.5]])
    np.savetxt(tmp_path / "graph.csv", laplacian, "%g", ",")
    np.save(tmp_path / "graph.npy", laplacian)
    scipy.sparse.save_npz(tmp_path / "graph.npz", scipy.sparse.csr_array(laplacian))
    found = read_side({"side.graph": tmp_path / name}, {"graph": None})["graph"]
    np.testing.assert_array_equal(found @ np.eye(3), laplacian)


def test_a_solver_gets_the_seed_of_its_start_and_the_arrays_that_it_asks_for(tmp_path):
    scipy.sparse.save_npz(tmp_path / "graph.npz", scipy.sparse.csr_array(7 * np.eye(5, k=-1)))
    spectra = {"name": "demo_spectra", "side": {"graph": "graph.npz", "size": [2, 3]}}
    section = {"solvers": ["drawing", "asking"], "datasets": [spectra, "demo_digits"]}
    played = Played(tmp_path, SHORT | section)
    assert stored(played, "drawing")["dictionary"].min(axis=(1, 2)).astype(int).tolist() == [
        1,
        2,
        3,
    ]
    assert (stored(played, "asking")["dictionary"] == 21).all()
    assert "needs the array graph" in played.table("status").iloc[-1]["reason"]
    assert played.about["solvers"]["drawing"]["options"] == {}

    with pytest.warns(UserWarning):
        assert int(factorize(np.ones((4, 4)), 2, "drawing", seed=6).dictionary.min()) == 7
    for more in ({"tune": {"drawing": {"seed": [1, 2]}}}, {}):
        with pytest.raises(InputError, match="seed is no option"):
            options = {} if more else {"drawing": {"seed": 1}}
            planned({"solvers": ["drawing"]} | more, options=options).contest()


def test_held_out_error_is_that_of_a_fit_that_never_saw_the_cells(tmp_path):
    section = {"solvers": ["hals", "sklearn_cd"], "rank_by": "held_out_error", "seeds": 1}
    played = Played(tmp_path, SHORT | section | {"datasets": ["demo_spectra", "demo_text"]})
    runs = played.table("runs").query("metric == 'held_out_error'")
    assert runs["solver"].tolist() == ["hals", "hals"]
    for found, (data, rank) in zip(
        runs["value"], [(demo_spectra(), 3), (demo_text(), 4)], strict=True
    ):
        matrix = data.matrix.toarray() if data.is_sparse else data.matrix
        weights, cells = np.ones(matrix.shape), hidden_cells(matrix.shape, 0.1, 0)
        weights[cells] = 0
        assert weights.mean() == pytest.approx(0.9)
        start = STARTS["random"](matrix * weights, rank, 0)
        fit = factorize(matrix, rank, start=start, weights=weights, iterations=30, tolerance=0)
        residual = (matrix - fit.dictionary @ fit.activations)[cells]
        assert found == pytest.approx(
            np.linalg.norm(residual) / np.linalg.norm(matrix[cells]), rel=2e-3
        )


def made_up(played, errors):
    """A contest on sets x solvers, with these errors. A status stands for no result."""
    errors, model = pd.DataFrame(errors), played.contest.results[SPECTRA]["sklearn_cd"]
    about = played.about["datasets"]["demo_spectra"] | {"rank_by": "relative_error"}
    plan = played.about | {"candidates": [], "grids": {}}
    plan["solvers"] = dict.fromkeys(errors, played.about["solvers"]["picker"])
    plan["datasets"] = {f"set{n}": about | {"source": f"set{n}"} for n in errors.index}

    def result(error):
        if isinstance(error, str):
            return Result(error)
        return replace(model, scores=[{"relative_error": error}] * 3)

    contest = Contest(plan, [])
    rows = zip(contest.problems, errors.to_dict("records"), strict=True)
    contest.results = {problem: {s: result(e) for s, e in row.items()} for problem, row in rows}
    return tables.all_tables(contest)


def test_solvers_are_ranked_on_the_problems_that_they_share(regularised):
    def places(best):
        made = made_up(regularised, {"best": best, "fair": [2, 2, 2], "poor": [3, 3, 3]})
        return made["ranking"].set_index("solver")["mean_place"].to_dict()

    assert places([1, CANNOT, CANNOT]) == {"best": 1, "fair": 2, "poor": 3}
    assert places([1, FAILED, FAILED]) == pytest.approx(
        {"best": 7 / 3, "fair": 4 / 3, "poor": 7 / 3}
    )
    assert places([CANNOT] * 3) == pytest.approx(
        {"fair": 1, "poor": 2, "best": np.nan}, nan_ok=True
    )


def test_the_verdict_over_data_sets_is_friedmans_and_nemenyis(regularised):
    errors = 1.0 + np.random.default_rng(0).integers(4, size=(14, 4)) + np.arange(4)
    columns = dict(zip("abcd", errors.T.tolist(), strict=True))
    made = made_up(
        regularised, {name: [*its, CANNOT if name == "a" else 1] for name, its in columns.items()}
    )
    table = made["over_sets"].set_index("solver").sort_index()
    np.testing.assert_allclose(table["mean_rank"], stats.rankdata(errors, axis=1).mean(axis=0))
    assert table["friedman_p"]["a"] == pytest.approx(stats.friedmanchisquare(*errors.T).pvalue)
    # Demšar's example has 4 methods on 14 sets.
    assert table["critical_difference"]["a"] == pytest.approx(1.25, abs=0.005)
    texts = [text.get_text() for text in rank_figures.standing(None, made).axes[0].texts]
    assert f"a  {table['mean_rank']['a']:.1f}" in texts and "Critical difference 1.3" in texts
    assert rank_figures.cliques([1, 1.5, 2.4, 2.6, 5], 1.3) == [(1, 1.5), (1.5, 2.6)]
    few = {name: its[: standings.FEWEST_SETS - 1] for name, its in columns.items()}
    assert made_up(regularised, few)["over_sets"].empty
