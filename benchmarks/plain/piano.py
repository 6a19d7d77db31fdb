"""The piano paper's algorithms, but for the greedy ones.

Each solver takes the data s and a start a, x, and returns new factors. An update of the
dictionary is the update of the activations on the transposed problem.
"""

from functools import partial

import numpy as np

from benchmarks.plain import plain_cost, unit_atoms


def beta_update(s, a, x, beta):
    z = a @ x
    exponent = 1 / (2 - beta) if beta < 1 else 1
    return x * (a.T @ (s * z ** (beta - 2)) / (a.T @ z ** (beta - 1))) ** exponent


def hellinger_update(s, a, x):
    return x * (a.T @ np.sqrt(s / (a @ x)) / (a.T @ np.ones_like(s))) ** 2


def _multiplicative(update, s, a, x, iterations):
    for _ in range(iterations):
        a = update(s.T, x.T, a.T).T
        x = update(s, a, x)
    return a, x


hellinger = partial(_multiplicative, hellinger_update)
kl = partial(_multiplicative, partial(beta_update, beta=1))
itakura_saito = partial(_multiplicative, partial(beta_update, beta=0))


def supervised(s, a, x, iterations):
    for _ in range(iterations):
        x = beta_update(s, a, x, 0.5)
    return a, x


def _floored_model(s, a, x):
    """A Newton step can empty a cell of the model, which the next step divides by."""
    return a @ x + 1e-6 * s.mean()


def newton_sweep(s, a, x, cost):
    """Equation 5 (or 16, transposed) for each atom in turn."""
    x = x.copy()
    for k, atom in enumerate(a.T):
        if not atom.any():
            continue
        z = _floored_model(s, a, x)
        if cost == "hellinger":
            step = 2 * (atom.sum() - atom @ (s / z) ** 0.5) / (atom**2 @ (s**0.5 / z**1.5))
        else:
            step = (atom.sum() - atom @ (s / z)) / (atom**2 @ (s / z**2))
        x[k] = np.maximum(0, x[k] - step)
    return x


def _coordinate_descent(cost, s, a, x, iterations, warmup):
    a, x = hellinger(s, a, x, warmup)
    for _ in range(iterations):
        x = newton_sweep(s, a, x, cost)
        a, x = unit_atoms(newton_sweep(s.T, x.T, a.T, cost).T, x)
    return a, x


kl_cd = partial(_coordinate_descent, "kl")
hellinger_cd = partial(_coordinate_descent, "hellinger")


def hard_threshold(s, a, x, delta, keep_best):
    """Equation 12, with lambda from equation 15."""
    worth = x * (a.T @ (2 * np.sqrt(s / _floored_model(s, a, x)) - 1))
    keep = delta * s.sum(axis=0) < worth
    if keep_best:
        keep[np.where(x > 0, worth, -np.inf).argmax(axis=0), np.arange(s.shape[1])] = True
    return x * keep


def hit(s, a, x, iterations, warmup, delta=0.02, keep_best=True):
    a, x = hellinger(s, a, x, warmup)
    for _ in range(iterations):
        for _ in range(2):
            x = hard_threshold(s, a, newton_sweep(s, a, x, "hellinger"), delta, keep_best)
        a, x = unit_atoms(newton_sweep(s.T, x.T, a.T, "hellinger").T, x)
    return a, x


def _erb(hertz):
    return 9.26 * np.log(1 + 0.00437 * hertz)


def _hertz(erb):
    return (np.exp(erb / 9.26) - 1) / 0.00437


def harmonic_bands(bins, keys, partial_width):
    """Each band's spectrum (as a column), its key, and its mix at -6 dB an octave."""
    grid = np.linspace(_erb(3.0989), _erb(21_756.255), 512)
    centres = _hertz(grid[:bins])
    widths = partial_width * (grid[1] - grid[0]) * (centres + 1 / 0.00437) / 9.26
    spectra, owners, mixes = [], [], []
    for key in range(keys):
        fundamental = 440 * 2 ** ((key - 48) / 12)
        partials = np.arange(fundamental, centres[-1], fundamental)[:, None]
        u = (partials - centres) / widths
        responses = np.abs(np.sinc(u) / (1 - u**2))  # the Fourier transform of a Hann window
        for band in range(6):
            middle = _erb(fundamental) + 22 * band / 6
            if middle <= grid[bins - 1]:
                v = (_erb(partials) - middle) / (22 / 3)
                spectra.append(np.sum((1 + (5 * np.pi * v / 16) ** 2) ** -4 * responses, axis=0))
                owners.append(key)
                mixes.append(fundamental / _hertz(middle))
    return np.array(spectra).T, np.array(owners), np.array(mixes)


def harmonic(s, keys, iterations, partial_width=1.75):
    """A factor's last update is the one after that which gained under 0.005 dB."""
    spectra, owners, mixes = harmonic_bands(len(s), keys, partial_width)

    def atoms(mixes):
        return (spectra * mixes) @ np.eye(keys)[owners]

    def decibels(mixes, x):
        return 10 * np.log10(plain_cost("beta_half", s, atoms(mixes) @ x))

    def update_activations(mixes, x):
        return mixes, beta_update(s, atoms(mixes), x, 0.5)

    def update_mixes(mixes, x):
        z = atoms(mixes) @ x
        up, down = (np.sum(spectra * (w @ x[owners].T), axis=0) for w in (s * z**-1.5, z**-0.5))
        return mixes * (up / down) ** (2 / 3), x

    state = mixes, np.full((keys, s.shape[1]), s.mean() * len(s) / atoms(mixes).sum())
    for _ in range(iterations):
        first = state
        for update in (update_activations, update_mixes):
            while True:
                before, state = state, update(*state)
                if decibels(*before) - decibels(*state) < 0.005:
                    break
            state = update(*state)
        if decibels(*first) - decibels(*state) < 0.01:
            break
    return atoms(state[0]), state[1]
