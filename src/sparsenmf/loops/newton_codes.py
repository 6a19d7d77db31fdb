"""Each sample's activations at the minimum of its divergence, by projected Newton steps.

A cell with data s and model z has the slope z^(beta - 1) (1 - (s / z)^alpha). That is the
beta-divergence at alpha = 1, and the Hellinger distance at beta = 1 and alpha = 1/2.
"""

import numpy as np

from sparsenmf.backends.cpu.jit import kernel
from sparsenmf.loops.active_set import least_squares

_MOST_STEPS, _MOST_HALVINGS = 200, 40
_SETTLED = 1e-12  # a step's predicted gain, as a share of the sample's size
_DAMPING = 1e-11  # keeps a step finite where a sample has fewer cells than atoms
_LEAST_MODEL, _LEAST_CURVED_MODEL = 1e-40, 1e-6  # of a sample's mean; the second is for its zeros
_LEAST_CURVATURE = 1e-3  # of that at a perfect fit, where beta below 1 makes a cell concave


@kernel
def minimise(
    atoms: np.ndarray,
    starts: np.ndarray,
    features: np.ndarray,
    values: np.ndarray,
    weights: np.ndarray,
    linear: np.ndarray,
    ridge: np.ndarray,
    codes: np.ndarray,
    alpha: float,
    beta: float,
) -> None:
    """Improve ``codes``, one row a sample, in place. Samples have unit mean; all is float64.

    Sample n lists its cells from ``starts[n]``. To their weighted cost it adds
    ``linear[n] . x + ridge[n] . x^2 / 2``. At beta = 1 a cell's term z must be in ``linear``,
    so that zeros need no listing.
    """
    rank = atoms.shape[1]
    for n in range(len(codes)):
        first, count = starts[n], starts[n + 1] - starts[n]
        panel = np.empty((rank, count))
        for m in range(count):
            row = atoms[features[first + m]]
            for k in range(rank):
                panel[k, m] = row[k]
        cells = slice(first, first + count)
        _minimise_one(
            panel, values[cells], weights[cells], linear[n], ridge[n], codes[n], alpha, beta
        )


@kernel
def _minimise_one(
    panel: np.ndarray,
    s: np.ndarray,
    w: np.ndarray,
    linear: np.ndarray,
    ridge: np.ndarray,
    x: np.ndarray,
    alpha: float,
    beta: float,
) -> None:
    size = 0.0
    for m in range(len(s)):
        size += w[m] * _power(s[m], beta)
    if size == 0:
        x[:] = 0
        return
    model = _model(panel, x)
    if beta <= 1 and model.min() <= 0:  # there the slope is infinite
        x += 1e-4 * max(x.mean(), 1e-30)
        model = _model(panel, x)
    gradient, slopes, curvatures = np.empty(len(x)), np.empty(len(s)), np.empty(len(s))
    for _ in range(_MOST_STEPS):
        _differentiate(s, w, model, alpha, beta, slopes, curvatures)
        for k in range(len(x)):
            gradient[k] = _dot(panel[k], slopes) + linear[k] + ridge[k] * x[k]
        move = _newton_move(panel, curvatures, ridge, gradient, x)
        gain, change = -_dot(gradient, move), _model(panel, move)
        is_last, share = gain <= _SETTLED * size, 1.0
        for _ in range(_MOST_HALVINGS):
            rise = _rise(s, w, model, change, share, alpha, beta)
            for k in range(len(x)):
                step = share * move[k]
                rise += step * (linear[k] + ridge[k] * (x[k] + step / 2))
            if rise <= (_SETTLED * size if is_last else -1e-4 * share * gain):
                break
            share /= 2
        else:
            return
        for k in range(len(x)):
            x[k] = max(x[k] + share * move[k], 0.0)
        if is_last:
            return
        model = _model(panel, x)


@kernel
def _newton_move(
    panel: np.ndarray,
    curvatures: np.ndarray,
    ridge: np.ndarray,
    gradient: np.ndarray,
    x: np.ndarray,
) -> np.ndarray:
    """To the non-negative minimum of the quadratic model, over the atoms that are free to move."""
    free, count = np.empty(len(x), np.intp), 0
    for k in range(len(x)):
        if x[k] > 0 or gradient[k] < 0:
            free[count] = k
            count += 1
    move = np.zeros(len(x))
    if not count:
        return move
    hessian, scales, curved = np.empty((count, count)), np.empty(count), np.empty(len(curvatures))
    for i in range(count):
        atom = panel[free[i]]
        for m in range(len(curved)):
            curved[m] = curvatures[m] * atom[m]
        scales[i] = 1 / np.sqrt(max(_dot(curved, atom) + ridge[free[i]], 1e-200))
        hessian[i, i] = 1 + _DAMPING
        for j in range(i):
            hessian[i, j] = hessian[j, i] = _dot(curved, panel[free[j]]) * scales[i] * scales[j]
    target = np.empty((1, count))
    for i in range(count):
        target[0, i] = -gradient[free[i]] * scales[i]
        for j in range(count):
            target[0, i] += hessian[i, j] * x[free[j]] / scales[j]
    found = least_squares(hessian, target)
    for i in range(count):
        move[free[i]] = found[0, i] * scales[i] - x[free[i]]
    return move


@kernel
def _differentiate(
    s: np.ndarray,
    w: np.ndarray,
    model: np.ndarray,
    alpha: float,
    beta: float,
    slopes: np.ndarray,
    curvatures: np.ndarray,
) -> None:
    for m in range(len(s)):
        z = max(model[m], _LEAST_MODEL)
        level, ratio = w[m] * _power(z, beta) / z, _power(s[m] / z, alpha)
        slopes[m] = -level * ratio if beta == 1 else level * (1 - ratio)
        bend = beta - 1 + (1 + alpha - beta) * ratio
        if beta < 1:
            bend = max(bend, _LEAST_CURVATURE)
        curvatures[m] = level * bend / (z if s[m] else max(z, _LEAST_CURVED_MODEL))


@kernel
def _rise(
    s: np.ndarray,
    w: np.ndarray,
    model: np.ndarray,
    change: np.ndarray,
    share: float,
    alpha: float,
    beta: float,
) -> float:
    """What the cells' cost gains along a move. As a difference of totals it would be rounding."""
    total = 0.0
    for m in range(len(s)):
        z = max(model[m], _LEAST_MODEL)
        growth = max(model[m] + share * change[m], _LEAST_MODEL) / z
        rise = -_power(s[m] / z, alpha) * _integral(growth, beta - alpha)
        if beta != 1:
            rise += _integral(growth, beta)
        total += w[m] * _power(z, beta) * rise
    return total


@kernel
def _integral(end: float, power: float) -> float:
    """Of t^(power - 1), from 1 to ``end``."""
    if power == 0:
        return np.log(end)
    if abs(power) < 0.1:
        return np.expm1(power * np.log(end)) / power
    return (_power(end, power) - 1) / power


@kernel
def _power(base: float, exponent: float) -> float:
    """The named costs need no call of pow, which is slow."""
    if exponent == 1:
        return base
    if exponent == 0:
        return 1.0
    if abs(exponent) == 0.5:
        return np.sqrt(base) if exponent > 0 else 1 / np.sqrt(base)
    return 1 / base if exponent == -1 else base**exponent


@kernel
def _model(panel: np.ndarray, x: np.ndarray) -> np.ndarray:
    model = np.zeros(panel.shape[1])
    for k in range(len(x)):
        value = x[k]
        if value:
            for m in range(len(model)):
                model[m] += value * panel[k, m]
    return model


@kernel
def _dot(left: np.ndarray, right: np.ndarray) -> float:
    total = 0.0
    for m in range(len(left)):
        total += left[m] * right[m]
    return total
