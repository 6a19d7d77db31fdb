"""``report.html``: a fit on one page, which runs no script and loads nothing."""

from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

import numpy as np

from sparsenmf.cli.atom_views import IMAGE_SIDE, View, atom_view
from sparsenmf.cli.findings import Findings
from sparsenmf.cli.markup import png, shades, tag

MOST_ATOMS = 200
WEAK_STABILITY = 0.4  # between noise and the classes of all_aml, in docs/reading-a-fit.md
_TABLE_SAMPLES, _TABLE_ATOMS, _STRIP_SAMPLES = 50, 12, 1000
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def write_page(path: Path, findings: Findings, rank_picture: Path, consensus_picture: Path) -> None:
    """The pictures are taken into the page if they exist."""
    result = findings.result
    sizes = f"{len(result.dictionary):,} features \N{MULTIPLICATION SIGN} {len(findings.usages):,}"
    title = f"{findings.source}: {_counted(len(findings.atom_names), 'atom')}"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        Element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", Path(__file__).with_name("page.css").read_text("utf-8")),
    )
    atoms = np.argsort(-findings.usages.sum(axis=0, dtype=float), kind="stable")
    sections = {"Atoms": [*_atoms(findings, atoms)], "Usages": [*_usages(findings, atoms)]}
    if consensus_picture.exists():
        sections["Stability"] = [*_stability(findings, consensus_picture)]
    if rank_picture.exists():
        sections["Rank"] = [*_rank(findings, rank_picture)]
    body = tag(
        "body",
        tag("h1", title),
        tag("p.quiet", f"{sizes} samples"),
        *(tag("p", sentence) for sentence in findings.sentences),
        *(tag("p.warning", warning) for warning in findings.warnings),
        tag("nav", *(tag("a", name, href=f"#{name.lower()}") for name in sections)),
        *(
            tag("section", tag("h2", name), *parts, id=name.lower())
            for name, parts in sections.items()
        ),
        tag("footer.quiet", f"Made by sparsenmf {version('sparsenmf')}."),
    )
    text = tostring(tag("html", head, body, lang="en"), "unicode", "html")
    path.write_text(f"<!doctype html>\n{text}\n", "utf-8", errors="backslashreplace")


def _counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def _atoms(findings: Findings, atoms: np.ndarray) -> Iterator[Element]:
    view, sentence = atom_view(findings)
    if findings.data.scene is not None:
        sentence += " The maps show its usage, from black at 0 to yellow at 1."
    if len(atoms) > MOST_ATOMS:
        sentence += f" Only {MOST_ATOMS} atoms are shown; the tables have all."
    yield tag("p.quiet", f"The most used atom comes first. {sentence}")
    yield tag("div.cards", *(_card(findings, view, atom) for atom in atoms[:MOST_ATOMS]))


def _card(findings: Findings, view: View, atom: int) -> Element:
    result, usages, scene = findings.result, findings.usages[:, atom], findings.data.scene
    members = np.flatnonzero(findings.clusters == atom)
    badge = None
    if atom < result.fixed_atoms:
        badge = tag("span.badge", "fixed")
    elif result.stability is not None:
        is_weak = result.stability[atom] < WEAK_STABILITY
        words = f"{'unstable' if is_weak else 'stability'} {result.stability[atom]:.2f}"
        badge = tag("span.badge" + ".weak" * int(is_weak), words)
    facts = f"Mean usage {usages.mean():.1%}. Leads in {_counted(len(members), 'sample')}"
    card = tag("article", tag("header", tag("h3", findings.atom_names[atom]), badge), view(atom))
    if scene is not None:
        values = np.where(scene >= 0, usages[scene], np.nan)
        card.append(tag("div.picture", shades(values, "inferno", "Its usage", IMAGE_SIDE)))
    elif result.sample_names and len(members):
        facts += f", above all {result.sample_names[members[usages[members].argmax()]]}"
    card.append(tag("p.quiet", f"{facts}."))
    return card


def _usages(findings: Findings, atoms: np.ndarray) -> Iterator[Element]:
    usages, names, count = findings.usages, findings.atom_names, len(findings.usages)
    order = np.lexsort((-usages.max(axis=1), np.argsort(atoms)[findings.clusters]))
    order = order[findings.clusters[order] >= 0]
    sentence = "An atom's usage is its share of a sample, and the largest gives the cluster."
    if empty := count - len(order):
        sentence += f" Left out: {_counted(empty, 'sample')} that no atom has a part in."
    if count <= _TABLE_SAMPLES and len(names) <= _TABLE_ATOMS:
        yield tag("p.quiet", sentence)
        yield tag("div.wide", _usage_table(findings, order, atoms))
    elif len(order):
        shown = order[np.linspace(0, len(order) - 1, min(len(order), _STRIP_SAMPLES), dtype=int)]
        which = (
            "The samples" if len(shown) == len(order) else f"{len(shown):,} evenly picked samples"
        )
        yield tag(
            "p.quiet", f"{sentence} {which} run across by cluster, from white at 0 to dark at 1."
        )
        strips = tag("div.strips")
        for atom in atoms[:MOST_ATOMS]:
            strip = shades(usages[shown, atom][None], "Blues", f"Usage of {names[atom]}")
            strips.extend([tag("span", names[atom]), strip])
        yield strips


def _usage_table(findings: Findings, order: np.ndarray, atoms: np.ndarray) -> Element:
    names = findings.result.sample_names
    headings = ["sample", *(findings.atom_names[atom] for atom in atoms)]
    table = tag("table", tag("tr", *(tag("th", heading) for heading in headings)))
    for sample in order:
        cells = (
            tag("td", f"{share:.0%}", style=f"--share: {share:.0%}")
            for share in findings.usages[sample, atoms]
        )
        table.append(tag("tr", tag("th", names[sample] if names else str(sample + 1)), *cells))
    return table


def _stability(findings: Findings, picture: Path) -> Iterator[Element]:
    result = findings.result
    assert result.stability is not None
    learnt = result.stability[result.fixed_atoms :]
    yield tag(
        "p",
        f"Unstable atoms: {np.count_nonzero(learnt < WEAK_STABILITY)} of the {len(learnt)} learnt.",
    )
    yield tag(
        "p.quiet",
        "An atom's stability, on its card, says how alike it comes out of two separate halves of "
        f"the samples. Under {WEAK_STABILITY} it may be noise, or used by too few samples to tell. "
        "Below, sharp blocks are clusters on which the restarts agree. They often agree even at "
        "too high a rank, so go by the stability.",
    )
    yield png(picture.read_bytes(), "The consensus of the restarts", "img.figure")


def _rank(findings: Findings, picture: Path) -> Iterator[Element]:
    assert findings.selection is not None
    rank = findings.selection.rank
    if findings.selection.is_clear:
        yield tag("p", f"Rank {rank} is the smallest that predicts held-out data as well as any.")
    elif rank == findings.result.fixed_atoms:
        yield tag("p", "The given atoms predict held-out data as well as any more do.")
    else:
        yield tag("p.warning", f"No rank stands out, so {rank} is only one fair choice.")
    yield png(picture.read_bytes(), "The held-out error at each rank", "img.figure")
