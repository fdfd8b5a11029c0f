"""The symmetric Kullback-Leibler divergence between states: Bouwman et al., equation 1.

In each dimension a state is a one-dimensional mixture. With those sampled on a grid, the
integral for all pairs of states is one matrix product.
"""

import numpy as np

from misheard.models.arrays import Doubles, Floats, Ints, kernel
from misheard.models.confusability.states import DIVERGENCE_STEP, States
from misheard.models.errors import MisheardError
from misheard.models.language.phones import SILENCE
from misheard.offline.readers.mixtures import AcousticModel, Mixture

VARIANCE_FLOOR = 0.01  # of each dimension's variance over all states, as is usual in HTK
_GRID_POINTS = 400
_GRID_REACH = 6  # standard deviations beyond the outermost state
_MIN_MASS = 1e-300
_MAX_DIVERGENCE = 2000  # so that the longest path's cost fits 30 bits
_PAUSES = (SILENCE, "sp", "SP", "spn", "SPN")


def measure_states(model: AcousticModel, origin: str) -> States:
    pause = next((name for name in _PAUSES if name in model), None)
    if pause is None:
        raise MisheardError(f"{origin} has no silence phone: expected one called sil or sp")
    state_start = np.cumsum([0, *map(len, model.values())], dtype=np.int32)
    silence = int(state_start[list(model).index(pause)]) + len(model[pause]) // 2
    divergence = symmetric_divergence([state for states in model.values() for state in states])
    return States(list(model), state_start, silence, quantise(divergence), origin)


def quantise(divergence: Doubles) -> Floats:
    steps = np.rint(divergence.clip(0, _MAX_DIVERGENCE) / DIVERGENCE_STEP)
    np.fill_diagonal(steps, 0)
    rounded: Floats = (steps * DIVERGENCE_STEP).astype(np.float32)
    return rounded


def symmetric_divergence(states: list[Mixture]) -> Doubles:
    means = np.array([np.sum(s.weights * s.means, axis=0) for s in states])
    variances = np.array(
        [
            np.sum(s.weights * (s.variances + (s.means - mean) ** 2), axis=0)
            for s, mean in zip(states, means, strict=True)
        ]
    )
    floors = np.maximum(VARIANCE_FLOOR * (variances.mean(axis=0) + means.var(axis=0)), 1e-30)
    reach = _GRID_REACH * np.sqrt(np.maximum(variances, floors))
    grids = np.linspace((means - reach).min(axis=0), (means + reach).max(axis=0), _GRID_POINTS)
    every = Mixture(*map(np.concatenate, zip(*states, strict=True)))
    owner = np.repeat(
        np.arange(len(states), dtype=np.int32), [len(state.means) for state in states]
    )
    cross = np.zeros((len(states), len(states)))
    for dimension, grid in enumerate(grids.T.copy()):
        weights, centres, spreads = (values[:, dimension].copy() for values in every)
        density = np.zeros((len(states), _GRID_POINTS))
        _add_gaussians(density, grid, owner, weights, centres, spreads.clip(floors[dimension]))
        density += _MIN_MASS
        mass = density / density.sum(axis=1, keepdims=True)
        cross += mass @ np.log(mass).T
    own = np.diag(cross)
    divergence: Doubles = (own[:, None] + own) - (cross + cross.T)
    return divergence


@kernel
def _add_gaussians(
    density: Doubles,
    grid: Doubles,
    owner: Ints,
    weights: Doubles,
    means: Doubles,
    variances: Doubles,
) -> None:
    """Add each Gaussian to its state's row, up to a constant.

    On an even grid the ratio of neighbouring values changes by a fixed factor, so walking out
    from the peak needs two products a point, and no exponential.
    """
    step = grid[1] - grid[0]
    for g in range(len(means)):
        peak = int(min(max((means[g] - grid[0]) / (step + _MIN_MASS) + 0.5, 0), len(grid) - 1))
        offset, precision = grid[peak] - means[g], 1 / variances[g]
        top = weights[g] * np.sqrt(precision) * np.exp(-0.5 * offset**2 * precision)
        factor = np.exp(-(step**2) * precision)
        row = density[owner[g]]
        row[peak] += top
        for direction, end in ((1, len(grid)), (-1, -1)):
            value, ratio = top, np.exp(-(direction * offset + 0.5 * step) * step * precision)
            for point in range(peak + direction, end, direction):
                value *= ratio
                ratio *= factor
                if not value > _MIN_MASS:
                    break
                row[point] += value
