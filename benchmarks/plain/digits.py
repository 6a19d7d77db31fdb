"""The digits paper's algorithms.

Each step function lowers x'Gx / 2 - c'x over x >= 0, may overwrite x, and returns the new x. Those
that the benchmark times take one product a step and work in place.
"""

import numpy as np

from benchmarks.plain import unit_atoms

_TINY = np.float32(1e-36)


def hoyer_sparseness(vectors):
    """Equation 16, for a vector or for columns."""
    root = np.sqrt(len(vectors))
    return (root - np.abs(vectors).sum(axis=0) / np.linalg.norm(vectors, axis=0)) / (root - 1)


def hoyer_projection(vector, sparseness):
    """Hoyer's own loop (2004). It is undefined where the largest entries tie."""
    size, length = len(vector), np.linalg.norm(vector)
    if size == 1 or length == 0:
        return np.abs(vector)
    total = length * (np.sqrt(size) - sparseness * (np.sqrt(size) - 1))
    free = np.ones(size, bool)
    point = vector + (total - vector.sum()) / size
    while True:
        middle = free * total / free.sum()
        spoke = point - middle
        point = middle + spoke * np.sqrt(max(length**2 - middle @ middle, 0) / (spoke @ spoke))
        if point.min() >= 0:
            return point
        free &= point >= 0
        point = free * (point + (total - point[free].sum()) / free.sum())


def project_columns(matrix, sparseness):
    return np.column_stack([hoyer_projection(column, sparseness) for column in matrix.T])


def multiplicative(gram, target, x, steps):
    for _ in range(steps):
        x = x * target / np.maximum(gram @ x, _TINY)
    return x


def lin_pg(gram, target, x, steps):
    def cost(point):
        return np.sum(point * (gram @ point / 2 - target))

    def trial(size):
        """The projected point, and whether it passes equation 12."""
        point = np.maximum(0, x - size * gradient)
        return point, cost(point) - cost(x) <= 0.01 * np.sum(gradient * (point - x))

    size = 1.0
    for _ in range(steps):
        gradient = gram @ x - target
        point, passes = trial(size)
        grow = passes
        for _ in range(19):
            if grow:
                longer, longer_passes = trial(size * 10)
                if not longer_passes or np.array_equal(longer, point):
                    break
                point, size = longer, size * 10
            elif not passes:
                size /= 10
                point, passes = trial(size)
        x = point if passes else x
    return x


def opl(gram, target, x, steps):
    rates = 2 / np.maximum(gram.sum(axis=1, keepdims=True), _TINY)
    gradient = np.empty_like(x)
    for _ in range(steps):
        np.matmul(gram, x, out=gradient)
        gradient -= target
        gradient *= rates
        x -= gradient
        np.maximum(x, 0, out=x)
    return x


def gpsr_bb(gram, target, x, steps, max_step=1.0):
    gradient = gram @ x - target
    back, curved = np.empty_like(x), np.empty_like(x)  # -d and -Gd
    alpha = np.full(x.shape[1], 0.1, x.dtype)
    for _ in range(steps):
        np.minimum(x, np.multiply(gradient, alpha, out=back), out=back)
        np.matmul(gram, back, out=curved)
        curvature = np.maximum(np.einsum("jt,jt->t", back, curved), _TINY)
        eta = np.clip(np.einsum("jt,jt->t", back, gradient) / curvature, 0, 1)
        alpha = np.clip(np.einsum("jt,jt->t", back, back) / curvature, 1e-8, max_step)
        x -= np.multiply(back, eta, out=back)
        gradient -= np.multiply(curved, eta, out=curved)
    return x


def psop(gram, target, x, steps, regularization=1e-8):
    """In float64 like the solver itself, since lambda is below float32's rounding."""
    gram, goal, origin = (np.array(m.T, np.float64, order="C") for m in (gram, target, x))
    point = origin.copy()
    # Directions: x - x0, the blend, then a ring of four gradients. ``curved`` is G times them.
    directions, curved = np.zeros((2, 6, *point.shape))
    weights, weight = np.zeros(4), 0.0
    for step in range(steps):
        slot, known = step % 4, min(step + 3, 6)
        gradient = directions[2 + slot]
        np.subtract(point @ gram, goal, out=gradient)
        np.matmul(gradient, gram, out=curved[2 + slot])
        weights[slot] = 0
        if step:
            np.subtract(point, origin, out=directions[0])
            np.matmul(directions[0], gram, out=curved[0])
            for stack in (directions, curved):
                stack[1] = np.tensordot(weights, stack[2:], 1)
        weights[slot] = weight = 0.5 + np.sqrt(0.25 + weight**2)
        used = slice(0 if step else 2, known)
        d = directions[used].transpose(1, 0, 2)
        system = d @ curved[used].transpose(1, 2, 0)
        diagonal = np.einsum("tii->ti", system)
        diagonal += regularization * diagonal.sum(axis=1, keepdims=True) + 1e-200
        eta = np.linalg.solve(system, d @ gradient[:, :, None])
        point -= (eta.transpose(0, 2, 1) @ d)[:, 0]
        np.maximum(point, 0, out=point)
    return np.array(point.T, x.dtype, order="C")


def scwa(gram, target, x, steps, warm=False):
    x = x if warm else np.zeros_like(x)
    multipliers = gram @ x - target
    for _ in range(steps):
        for j in np.flatnonzero(gram.diagonal()):
            new = np.maximum(0, x[j] - multipliers[j] / gram[j, j])
            multipliers += np.outer(gram[:, j], new - x[j])
            x[j] = new
    return x


def alternate(
    step,
    y,
    a,
    x,
    inner,
    outer,
    constraint=0,
    dictionary_sparseness=0.8,
    activation_sparseness=0.5,
    normalize=True,
    **options,
):
    """Section III's loop. The multiplicative solver alternates at every inner step."""
    a, x = a.copy(order="F"), x.copy()

    def improve(y, a, x, steps):
        return step(a.T @ a, a.T @ y, x, steps, **options)

    for _ in range(outer):
        steps = inner
        if step is multiplicative:
            steps = 1
            for _ in range(inner - 1):
                x = improve(y, a, x, 1)
                a = improve(y.T, x.T, a.T, 1).T
        x = improve(y, a, x, steps)
        if constraint == 1:
            x = project_columns(x.T, activation_sparseness).T
        if constraint == 3:
            x = project_columns(x, activation_sparseness)
        a = improve(y.T, x.T, a.T, steps).T
        if constraint:
            a = project_columns(a, dictionary_sparseness)
        if normalize:
            a, x = unit_atoms(a, x)
    return a, x
