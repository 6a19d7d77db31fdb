"""The digits paper's algorithms in slow, obvious float64 NumPy.

Each step function lowers |y - a x|^2 over x >= 0 and returns the new x.
"""

import numpy as np
from support.plain_problems import unit_atoms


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


def multiplicative(y, a, x, steps):
    for _ in range(steps):
        x = x * (a.T @ y) / np.maximum(a.T @ a @ x, 1e-300)
    return x


def opl(y, a, x, steps):
    eta = 2 / (a.T @ a @ np.ones(len(x)))
    for _ in range(steps):
        x = np.maximum(0, x - np.diag(eta) @ a.T @ (a @ x - y))
    return x


def lin_pg(y, a, x, steps):
    def cost(point):
        return np.sum((y - a @ point) ** 2) / 2

    def trial(size):
        """The projected point, and whether it passes equation 12."""
        point = np.maximum(0, x - size * gradient)
        return point, cost(point) - cost(x) <= 0.01 * np.sum(gradient * (point - x))

    size = 1.0
    for _ in range(steps):
        gradient = a.T @ (a @ x - y)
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


def gpsr_bb(y, a, x, steps, max_step=1.0):
    x = x.copy()
    for target, column in zip(y.T, x.T, strict=True):
        alpha = 0.1
        for _ in range(steps):
            gradient = a.T @ (a @ column - target)
            move = np.maximum(0, column - alpha * gradient) - column
            curvature = np.sum((a @ move) ** 2)
            if curvature == 0:
                break
            column += min(max(-(move @ gradient) / curvature, 0), 1) * move
            alpha = min(max(move @ move / curvature, 1e-8), max_step)
    return x


def psop(y, a, x, steps, regularization=1e-8):
    weights = {1: 1.0}
    for n in range(2, steps):
        weights[n] = 0.5 + np.sqrt(0.25 + weights[n - 1] ** 2)
    result = x.copy()
    for target, first, column in zip(y.T, x.T, result.T, strict=True):
        gradients = []
        for k in range(steps):
            gradients.append(a.T @ (a @ column - target))
            directions = gradients[-4:]
            if k:
                blend = sum(weights[n] * gradients[n - 1] for n in range(max(1, k - 2), k + 1))
                directions += [column - first, blend]
            d = np.array(directions).T
            system = (a @ d).T @ (a @ d)
            if system.trace() == 0:
                break
            system += regularization * system.trace() * np.eye(len(system))
            column[:] = np.maximum(0, column - d @ np.linalg.solve(system, d.T @ gradients[-1]))
    return result


def scwa(y, a, x, steps, warm=False):
    x = x.copy() if warm else np.zeros_like(x)
    hessian = a.T @ a
    multipliers = a.T @ (a @ x - y)
    for _ in range(steps):
        for j in np.flatnonzero(hessian.diagonal()):
            new = np.maximum(0, x[j] - multipliers[j] / hessian[j, j])
            multipliers += np.outer(hessian[:, j], new - x[j])
            x[j] = new
    return x


def alternate(
    step,
    y,
    a,
    x,
    *,
    inner,
    outer,
    constraint=0,
    dictionary_sparseness=0.8,
    activation_sparseness=0.5,
    normalize=True,
    **options,
):
    """Section III's loop. The multiplicative solver alternates at every inner step."""
    for _ in range(outer):
        steps = inner
        if step is multiplicative:
            steps = 1
            for _ in range(inner - 1):
                x = step(y, a, x, 1)
                a = step(y.T, x.T, a.T, 1).T
        x = step(y, a, x, steps, **options)
        if constraint == 1:
            x = project_columns(x.T, activation_sparseness).T
        if constraint == 3:
            x = project_columns(x, activation_sparseness)
        a = step(y.T, x.T, a.T, steps, **options).T
        if constraint:
            a = project_columns(a, dictionary_sparseness)
        if normalize:
            a, x = unit_atoms(a, x)
    return a, x
