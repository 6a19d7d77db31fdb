"""The piano paper's claims, each as a rule taken from its text."""

from dataclasses import replace
from itertools import combinations, product

from sparsenmf.experiments.piano.names import (
    ALONE,
    COLUMNS,
    LARGE,
    MIDDLE,
    SMALL,
    Column,
    describe_column,
)
from sparsenmf.report.estimates import stack
from sparsenmf.report.names import label
from sparsenmf.report.verdicts import (
    F_MARGIN,
    TIME,
    Claim,
    Comparison,
    Evidence,
    Rule,
    every,
    positive,
    time_ratio,
)

PLAIN = ("hellinger", "kl", "itakura_saito")
SPARSE_HELLINGER = ("hsc", "hit")
DESCENT_PAIRS = (("hellinger_cd", "hellinger"), ("kl_cd", "kl"))
STATED_LEAD = 7.0  # of HIT over harmonic NMF
F = "points of F"


def _lead(evidence: Evidence, solver: str, other: str, column: Column) -> Comparison:
    lead = evidence.scores[solver, *column] - evidence.scores[other, *column]
    text = f"Lead of {label(solver)} over {label(other)} ({describe_column(*column)})"
    return positive(text, lead, F)


def _near(comparison: Comparison, target: float = 0) -> Comparison:
    return replace(comparison, least=target - F_MARGIN, most=target + F_MARGIN, ties_count=True)


def _gain(evidence: Evidence, solver: str, start: Column, end: Column) -> Comparison:
    if start == ALONE:
        move = f"from single pieces to the joint set ({end[1]} atoms)"
    else:
        move = f"from {start[1]} to {end[1]} atoms"
    gain = evidence.scores[solver, *end] - evidence.scores[solver, *start]
    return positive(f"Gain of {label(solver)} {move}", gain, F)


def _beat_in_every_column(evidence: Evidence, better: tuple, worse: tuple) -> Rule:
    return every(_lead(evidence, *case) for case in product(better, worse, COLUMNS))


def _plain_are_alike(evidence: Evidence) -> Rule:
    cases = [(b, a, column) for a, b in combinations(PLAIN, 2) for column in COLUMNS]
    return every(_near(_lead(evidence, *case)) for case in cases)


def _descent_matches_plain(evidence: Evidence) -> Rule:
    return every(_near(_lead(evidence, *pair, SMALL)) for pair in DESCENT_PAIRS)


def _plain_lose(evidence: Evidence, start: Column, end: Column) -> Rule:
    gains = [_gain(evidence, solver, start, end) for solver in PLAIN]
    return every(Comparison(g.label, g.estimate, F, most=0, ties_count=False) for g in gains)


def _sparse_hellinger_gain(evidence: Evidence) -> Rule:
    moves = ((ALONE, SMALL), (SMALL, LARGE))
    return every(_gain(evidence, solver, *move) for solver in SPARSE_HELLINGER for move in moves)


def _nmf_l0_gains_little(evidence: Evidence) -> Rule:
    gains = [_gain(evidence, "nmf_l0", ALONE, joint) for joint in (SMALL, MIDDLE, LARGE)]
    return every(Comparison(gain.label, gain.estimate, F, most=F_MARGIN) for gain in gains)


def _hit_leads_harmonic(evidence: Evidence) -> Rule:
    harmonic = stack([evidence.scores["harmonic", *column] for column in (SMALL, ALONE)])
    better = harmonic[harmonic[:, 0].argmax()]  # argmax picks a missing cell first
    text = "Lead of HIT-NMF (joint, 264 atoms) over the better Harmonic cell"
    return _near(Comparison(text, evidence.scores["hit", *LARGE] - better, F), STATED_LEAD)


def _hit_matches_supervised(evidence: Evidence) -> Rule:
    lead = evidence.scores["hit", *LARGE] - evidence.scores["supervised", *SMALL]
    return _near(Comparison("Lead of HIT-NMF (joint, 264 atoms) over Supervised", lead, F))


def _sparse_recovers_atoms(evidence: Evidence) -> Rule:
    plain, sparse = evidence["angles"]["multiplicative",], evidence["angles"]["nmf_l0",]
    return every(
        [
            positive("Extra angle of plain NMF to the true atoms", plain - sparse, "degrees"),
            Comparison(
                "Angle from the 1-sparse atoms to the true ones",
                sparse,
                "degrees",
                most=evidence.scope["scatter_deg"],
            ),
        ]
    )


def _plain_finds_edges(evidence: Evidence) -> Rule:
    outward = evidence["edges"]["multiplicative",]
    return positive("Angle by which plain NMF's atoms lie further out", outward, "degrees")


def _descent_is_slower(evidence: Evidence) -> Rule:
    times = evidence["iteration_times"]
    return every(
        positive(
            f"Extra time of {label(descent)} over {label(plain)}, for each iteration",
            time_ratio(times[descent,], times[plain,]),
            TIME,
        )
        for descent, plain in DESCENT_PAIRS
    )


_MARGIN = f"{F_MARGIN:g} points"

CLAIMS = [
    Claim(
        "12a",
        "The three multiplicative methods perform alike.",
        f"In every column of Table 1 they lie within {_MARGIN} of one another.",
        _plain_are_alike,
    ),
    Claim(
        "12b",
        "Coordinate descent matches the multiplicative methods.",
        f"At 88 joint atoms it lies within {_MARGIN} of multiplicative updates on the same cost.",
        _descent_matches_plain,
    ),
    Claim(
        "13a",
        "The multiplicative methods do worse on the joint set than on single pieces.",
        "Each loses from single pieces to the joint set at 88 atoms.",
        lambda evidence: _plain_lose(evidence, ALONE, SMALL),
    ),
    Claim(
        "13b",
        "The multiplicative methods do worse as the dictionary grows.",
        "Each loses from 88 to 264 joint atoms.",
        lambda evidence: _plain_lose(evidence, SMALL, LARGE),
    ),
    Claim(
        "14",
        "At the same scope and size, every sparse method beats every plain one.",
        "In every column, each of NMF-l0, HSC and HIT beats each multiplicative method.",
        lambda evidence: _beat_in_every_column(evidence, ("nmf_l0", *SPARSE_HELLINGER), PLAIN),
    ),
    Claim(
        "15",
        "The sparse Hellinger methods beat NMF-l0.",
        "In every column, both HSC and HIT beat NMF-l0.",
        lambda evidence: _beat_in_every_column(evidence, SPARSE_HELLINGER, ("nmf_l0",)),
    ),
    Claim(
        "16a",
        "The sparse Hellinger methods gain from more data and larger dictionaries.",
        "HSC and HIT each gain from single pieces to the joint set at 88 atoms, and from 88 to "
        "264 atoms.",
        _sparse_hellinger_gain,
    ),
    Claim(
        "16b",
        "NMF-l0 gains little from more data.",
        f"No joint cell of NMF-l0 lies more than {_MARGIN} above its single pieces.",
        _nmf_l0_gains_little,
    ),
    Claim(
        "17",
        "HIT beats HSC.",
        "HIT leads in every column of Table 1.",
        lambda evidence: _beat_in_every_column(evidence, ("hit",), ("hsc",)),
    ),
    Claim(
        "18",
        "On single pieces, HIT matches harmonic NMF.",
        f"The two lie within {_MARGIN} of each other.",
        lambda evidence: _near(_lead(evidence, "hit", "harmonic", ALONE)),
    ),
    Claim(
        "19",
        f"Joint HIT at 264 atoms beats the better harmonic cell by about {STATED_LEAD:g} points.",
        f"The lead lies within {_MARGIN} of {STATED_LEAD:g}.",
        _hit_leads_harmonic,
    ),
    Claim(
        "20",
        "Joint HIT at 264 atoms matches the supervised dictionary.",
        f"The two lie within {_MARGIN} of each other.",
        _hit_matches_supervised,
    ),
    Claim(
        "21a",
        "On synthetic data, 1-sparse NMF recovers the true atoms.",
        "Its atoms lie closer to the true ones than plain NMF's do, and closer than the points "
        "scatter.",
        _sparse_recovers_atoms,
        tested_on="synthetic",
    ),
    Claim(
        "21b",
        "On synthetic data, plain NMF finds the cone's edges.",
        "Its atoms lie further from the cone's axis than the true ones.",
        _plain_finds_edges,
        tested_on="synthetic",
    ),
    Claim(
        "22",
        "Newton coordinate descent is slower than multiplicative updates.",
        "For the Hellinger and the KL cost, an iteration of coordinate descent takes longer.",
        _descent_is_slower,
    ),
]
