"""The piano solvers on the joint ERBT, the ERBT itself, and a second thread."""

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from benchmarks import peers
from benchmarks.contest import OURS, Contest, speed_up_row
from benchmarks.inputs import EXCERPT_SECONDS, Inputs
from benchmarks.limit import divergence_products
from benchmarks.plain import greedy as plain_greedy
from benchmarks.timing import Row, Side, duration, race
from sparsenmf.core.starts import Factors, random_start
from sparsenmf.data.audio import check_audio
from sparsenmf.piano.erbt import erbt_file
from sparsenmf.solvers import find_solver

ITERATIONS = 7


def _from_random(inputs: Inputs, solver: str, rank: int) -> Contest:
    return Contest(solver, inputs.spectrogram, random_start(inputs.spectrogram, rank, 0))


@cache
def _warmed_up(inputs: Inputs, rank: int) -> Factors:
    """Where the sparse solvers' own iterations begin."""
    return _from_random(inputs, "hellinger", rank).solve(find_solver("hit").options["warmup"])


def _after_warm_up(inputs: Inputs, solver: str, rank: int) -> Contest:
    skip = {"warmup": 0} if "warmup" in find_solver(solver).options else {}
    start = _warmed_up(inputs, rank)
    return Contest(solver, inputs.spectrogram, start, lambda count: {"iterations": count} | skip)


def _dense_rows(inputs: Inputs, contest: Contest, label: str, rivals: list[Side]) -> Iterator[Row]:
    weights = 1 if contest.solver in ("kl", "hellinger") else 2
    fixed = contest.solver == "supervised"
    return contest.rows(
        f"{label}, {len(contest.start[1])} atoms, an iteration",
        rivals,
        inputs.repeats,
        ITERATIONS,
        products=divergence_products(contest.data, *contest.start, weights, fixed),
        per_iteration=True,
        same_cost=contest.solver != "hellinger",
        judged_by="scikit-learn" if fixed else "",
    )


def beta_divergence(solver: str, beta: float, inputs: Inputs) -> Iterator[Row]:
    for rank in inputs.piano_ranks:
        contest = _from_random(inputs, solver, rank)
        rivals = contest.peer("scikit-learn", peers.scikit_learn, beta=beta)
        rivals += contest.peer("torchnmf", peers.torchnmf, beta=beta)
        yield from _dense_rows(inputs, contest, f"`{solver}`", rivals)


def refit(inputs: Inputs) -> Iterator[Row]:
    s = inputs.spectrogram
    for rank in inputs.piano_ranks:
        flat = np.full((rank, s.shape[1]), np.sqrt(s.mean() / rank))
        contest = Contest("supervised", s, (_warmed_up(inputs, rank)[0], flat))
        rivals = contest.peer("scikit-learn", peers.scikit_learn, beta=0.5, fix_h=True)
        rivals += contest.peer("torchnmf", peers.torchnmf, beta=0.5, fix_h=True)
        yield from _dense_rows(inputs, contest, "beta 0.5 refit", rivals)


def hellinger(inputs: Inputs) -> Iterator[Row]:
    for rank in inputs.piano_ranks:
        contest = _from_random(inputs, "hellinger", rank)
        rivals = contest.peer("scikit-learn's beta 0.5", peers.scikit_learn, beta=0.5)
        yield from _dense_rows(inputs, contest, "`hellinger`", rivals)


def greedy(solver: str, inputs: Inputs) -> Iterator[Row]:
    for rank in inputs.piano_ranks:
        contest = _after_warm_up(inputs, solver, rank)
        rival = Side("NumPy", partial(getattr(plain_greedy, solver), contest.data, *contest.start))
        work = f"`{solver}`, {rank} atoms, 2 iterations"
        scores = [(contest.data.T, contest.start[0])]
        scores *= find_solver(solver).options["max_atoms"] if solver == "hsc" else 1
        yield from contest.rows(work, [rival], inputs.repeats, 2, products=scores)


def hit(inputs: Inputs) -> Iterator[Row]:
    rank = inputs.piano_ranks[-1]
    sides = [_after_warm_up(inputs, name, rank).ours(name) for name in ("hit", "hellinger")]
    timings = race(sides, inputs.repeats, ITERATIONS, per_iteration=True)
    dense = timings["hellinger"].seconds
    row = partial(Row, measure="times as long", against=f"`hellinger` iteration {duration(dense)}")
    later, first = timings["hit"].seconds, timings["hit"].first_seconds
    yield row(f"`hit`, {rank} atoms, an iteration", figure=later / dense, seconds=later)
    yield row(f"`hit`, {rank} atoms, its first iteration", figure=first / dense, seconds=first)


def hit_monotone(inputs: Inputs) -> Iterator[Row]:
    """Whole default runs, once each. The methods differ, so the cost need only be no higher."""
    s, rank = inputs.spectrogram, inputs.piano_ranks[-1]
    sides = []
    for solver in ("hit_monotone", "hit"):
        contest = Contest(solver, s, random_start(s, rank, 0), lambda _: {})
        sides.append(contest.ours(f"`{solver}`"))
    new, old = race(sides, 1).values()
    work = f"`hit_monotone`, {rank} atoms, a whole run"
    prices = find_solver("hit").options["delta"] * s.sum(axis=0, dtype=np.float64)
    new_cost, old_cost = (
        contest.cost(timing.result) + prices @ np.count_nonzero(timing.result[1], axis=0)
        for timing in (new, old)
    )
    note = f"{new_cost / old_cost:.2f} times its cost under equation 4"
    yield replace(speed_up_row(work, new, [old], []), note=note)


def _transform(path: Path, _: int) -> None:
    erbt_file(path, EXCERPT_SECONDS)


def erbt(inputs: Inputs) -> Iterator[Row]:
    for path in (inputs.pieces[0], inputs.stereo_recording):
        info = check_audio(path)
        length = info.first(EXCERPT_SECONDS) / info.rate
        side = Side(OURS, partial(_transform, path))
        seconds = race([side], inputs.repeats)[OURS].seconds
        work = (
            f"ERBT of a file, {info.rate / 1000:g} kHz, {'stereo' if info.channels > 1 else 'mono'}"
        )
        against = f"{length:.0f} s of audio"
        yield Row(work, "times real time", length / seconds, seconds=seconds, against=against)


def threads(inputs: Inputs) -> Iterator[Row]:
    rank, iterations = inputs.piano_ranks[-1], 10
    contest = _from_random(inputs, "hellinger", rank)
    sides = [contest.ours("one", threads=1), contest.ours("two", threads=2)]
    one, two = race(sides, inputs.repeats, iterations, clock=time.perf_counter).values()
    yield Row(
        f"`hellinger`, {rank} atoms, {iterations} iterations on 2 threads",
        "times as fast",
        one.seconds / two.seconds,
        seconds=two.seconds,
        against=f"1 thread {duration(one.seconds)}",
        cost_gap=abs(contest.cost(two.result) / contest.cost(one.result) - 1),
    )
