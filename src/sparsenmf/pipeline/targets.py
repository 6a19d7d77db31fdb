"""Which jobs are a target's own: those that forcing it reruns, and that --omit-from leaves out."""

from collections.abc import Iterable, Mapping

DATA = "data"
STAGES = (DATA, "preprocess", "factorize", "label", "evaluate", "tables", "figures")


def stages_up_to(target: str) -> tuple[str, ...]:
    """A stage with those before it. Any other target has none."""
    return STAGES[: STAGES.index(target) + 1] if target in STAGES else ()


def others_of(
    experiments: Iterable[str], on_request: Iterable[str], parts: Mapping[str, list[str]]
) -> dict[str, list[str]]:
    """For each target, the targets whose jobs it needs or shares, but does not own.

    ``parts`` lists the smaller targets that make up a target on request.
    """
    others = {stage: list(STAGES[:place]) for place, stage in enumerate(STAGES)}
    others |= {name: [DATA] for name in experiments}
    others["all"] = [*STAGES, *on_request]
    for target in on_request:
        others[target] = [name for name in others["all"] if name != target]
        for part in parts.get(target, []):
            others[part] = [*others[target], *(name for name in parts[target] if name != part)]
    return others
