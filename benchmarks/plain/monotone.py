"""The solver hit_monotone. Atoms have unit sum throughout."""

import numpy as np

from benchmarks.plain import plain_cost, unit_atoms
from benchmarks.plain.piano import hellinger, hellinger_update


def _step(frame, a, code, delta, max_atoms):
    """A greedy proposal where it lowers equation 4, and else the auxiliary function's minimum."""
    price = delta * frame.sum()

    def refit(x):
        return x * (a.T @ np.sqrt(frame / (a @ x))) ** 2 if x.any() else x

    def shed(x, least):
        return x * ((x > least) | (x == x.max()))

    def cost(x):
        return plain_cost("hellinger", frame, a @ x) + price * np.count_nonzero(x)

    scores = np.sqrt(a).T @ (np.sqrt(frame) - np.sqrt(a @ code)) * (code == 0)
    proposal = code.copy()
    for k in np.argsort(-scores)[: min(2, max_atoms - np.count_nonzero(code))]:
        if scores[k] > 0:
            proposal[k] = max(scores[k] ** 2, 4 * price)
    proposal = refit(refit(proposal))
    lighter = shed(proposal, 3 * price)
    if not np.array_equal(lighter, proposal):
        proposal = refit(lighter)
    return proposal if cost(proposal) < cost(code) else shed(refit(code), price)


def hit_monotone(s, a, x, iterations, warmup, delta=0.02, max_atoms=16):
    def step_frames(x):
        pairs = zip(s.T, x.T, strict=True)
        return np.column_stack([_step(frame, a, code, delta, max_atoms) for frame, code in pairs])

    stride = min(max(s.shape[1] // (10 * len(x)), 1), 8)
    a, _ = unit_atoms(*hellinger(s[:, ::stride], a, x[:, ::stride], warmup))
    x = step_frames(step_frames(step_frames(np.zeros_like(x))))
    for _ in range(iterations):
        used = x.any(axis=1)
        a[:, used] = hellinger_update(s.T, x[used].T, a[:, used].T).T
        a, x = unit_atoms(a, x)
        x = step_frames(x)
    return a, x
