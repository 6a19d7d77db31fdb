"""The jobs that judge the papers' claims."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from sparsenmf.files import write_tsv
from sparsenmf.report import claims
from sparsenmf.report.agreement import agreement_table
from sparsenmf.report.measurements import read_table, read_tables
from sparsenmf.report.sensitivity import sensitivity_tables
from sparsenmf.report.verdicts import Evidence


def _evidence(
    frames: claims.Frames, published: Sequence[Path], rules: Mapping
) -> tuple[Evidence, Evidence]:
    settings = [tuple(setting) for setting in rules["figure_settings"]]
    return (
        claims.measured_evidence(frames, settings, rules["scatter_deg"]),
        claims.published_evidence(read_tables(published), settings),
    )


def judge_claims(
    measured: Sequence[Path],
    results: Sequence[Path],
    effects: Path,
    rules: Mapping,
    verdicts: Path,
    comparisons: Path,
    agreement: Path,
    published: Sequence[Path] = (),
) -> None:
    """``published`` holds the tables of only those papers whose figures this run may show."""
    evidence = _evidence(read_tables(measured), published, rules)
    stated = read_table(effects)
    stated = stated[stated["paper"].isin([path.stem for path in published])]
    by_label = dict(zip(stated["comparison"], stated["effect"], strict=True))
    judged = [claims.judge(one, *evidence, by_label, rules["withheld"]) for one in claims.CLAIMS]
    write_tsv(claims.claims_table(judged), verdicts)
    write_tsv(claims.comparisons_table(judged), comparisons)
    write_tsv(agreement_table(read_tables(results)), agreement)


def judge_sensitivity(
    measured: Sequence[Path], rules: Mapping, files: Sequence[Path], published: Sequence[Path] = ()
) -> None:
    frames = read_tables(measured)
    tables = sensitivity_tables(frames, *_evidence(frames, published, rules), rules["withheld"])
    for table, path in zip(tables, files, strict=True):
        write_tsv(table, path)
