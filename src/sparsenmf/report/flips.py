"""Set beside each verdict the variants that flip it: the run's own, or else the reference's."""

import pandas as pd

from sparsenmf.report.paper import Frames, Paper

OWN, REFERENCE = "this run", "reference"
_COLUMNS = ["flips", "variants", "variants_from", "flipped"]


def _in_words(flips: pd.DataFrame) -> str:
    """Such as: from holds to fails with hit.delta=0.01; to inconclusive with hit.warmup=10."""
    if flips.empty:
        return ""
    groups = flips.groupby("verdict")["variant"]
    ends = "; ".join(f"to {verdict} with {', '.join(variants)}" for verdict, variants in groups)
    return f"from {flips['default_verdict'].iloc[0]} {ends}"


def _source(paper: Paper, own: Frames, reference: Frames) -> tuple[str, pd.DataFrame, set] | None:
    """Whose variants speak for a paper, their verdicts, and the claims that they know."""
    numbers = {str(claim.number) for claim in paper.claims}
    if "sensitivity" in own and own["sensitivity"]["number"].isin(numbers).any():
        return OWN, own["sensitivity"], numbers
    # The reference's variants say nothing about other data, or about a fitted reading.
    if paper.scope["departure"] or paper.fitted or not {"claims", "sensitivity"} <= {*reference}:
        return None
    claims, varied = reference["claims"], reference["sensitivity"]
    numbers &= set(claims.loc[claims["paper"] == paper.name, "number"])
    return (REFERENCE, varied, numbers) if varied["number"].isin(numbers).any() else None


def with_flips(
    claims: pd.DataFrame, papers: list[Paper], own: Frames, reference: Frames
) -> pd.DataFrame:
    """The claims table with the flips after `borderline`. They are blank where none is known."""
    sources = {paper.name: _source(paper, own, reference) for paper in papers}

    def described(name: str, number: str, note: str) -> tuple:
        source = sources[name]
        if note or source is None or number not in source[2]:
            return None, None, "", ""
        origin, varied, _ = source
        rows = varied[varied["number"] == number]
        return rows["flips"].sum(), len(rows), origin, _in_words(rows[rows["flips"]])

    rows = map(described, claims["paper"], claims["number"].astype(str), claims["note"])
    flips = pd.DataFrame(rows, columns=_COLUMNS).astype({"flips": "Int64", "variants": "Int64"})
    split = list(claims).index("borderline") + 1
    return pd.concat([claims.iloc[:, :split], flips, claims.iloc[:, split:]], axis="columns")
