"""Which jobs are a target's own: those that forcing it reruns, and that --omit-from leaves out."""

from collections.abc import Iterable, Mapping

DATA = "data"
STAGES = (DATA, "preprocess", "factorize", "label", "evaluate", "tables", "figures")


def spared_by(
    experiments: Iterable[str], on_request: Iterable[str], parts: Mapping[str, list[str]]
) -> dict[str, list[str]]:
    """For each target, the targets whose jobs it needs or shares, but does not own.

    ``parts`` lists the smaller targets that make up a target on request.
    """
    spared = {stage: list(STAGES[:place]) for place, stage in enumerate(STAGES)}
    spared |= {name: [DATA] for name in experiments}
    spared["all"] = [*STAGES, *on_request]
    for target in on_request:
        spared[target] = [name for name in spared["all"] if name != target]
        for part in parts.get(target, []):
            spared[part] = [*spared[target], *(name for name in parts[target] if name != part)]
    return spared
