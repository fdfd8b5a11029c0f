"""An acoustic model, reduced to what confusability needs: the densities of each phone's states."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from misheard.models.arrays import Doubles
from misheard.models.errors import MisheardError
from misheard.models.language.phones import canonical_phone_set

MAX_STATES_PER_PHONE = 8
MAX_STATES = 3000
MAX_DIMENSIONS = 500
_MAX_VALUE = 1e30


class Mixture(NamedTuple):
    """Diagonal Gaussians; all three are [Gaussians, dimensions].

    Weights differ between dimensions only where a model has several feature streams.
    """

    weights: Doubles
    means: Doubles
    variances: Doubles


AcousticModel = dict[str, list[Mixture]]  # by canonical phone, in the order of its states


def pool_states(
    path: Path, mixtures: Sequence[Mixture], uses: Iterable[tuple[str, int, int]]
) -> AcousticModel:
    """`uses` holds (phone, the state's place in it, index into `mixtures`).

    Where contexts or stresses give a phone several mixtures in one place, they count equally.
    """
    uses = set(uses)
    names = canonical_phone_set(phone for phone, _, _ in uses)
    places: dict[str, dict[int, set[int]]] = defaultdict(lambda: defaultdict(set))
    for phone, place, index in sorted(uses):
        places[names[phone]][place].add(index)
    sizes = [len(states) for states in places.values()]
    if not sizes or max(sizes) > MAX_STATES_PER_PHONE or sum(sizes) > MAX_STATES:
        raise MisheardError(
            f"{path}: expected phones of 1 to {MAX_STATES_PER_PHONE} states, "
            f"and at most {MAX_STATES} such states"
        )
    used = {index: _normalise(path, mixtures[index]) for index in {use[2] for use in uses}}
    if len({mixture.means.shape[1] for mixture in used.values()}) > 1:
        raise MisheardError(f"{path}: the Gaussians differ in their number of dimensions")
    return {
        phone: [_pool([used[i] for i in sorted(states[place])]) for place in sorted(states)]
        for phone, states in places.items()
    }


def _normalise(path: Path, mixture: Mixture) -> Mixture:
    weights, means, variances = mixture
    sound = (
        means.shape == variances.shape
        and len(weights) == len(means)
        and 0 < means.shape[1] <= MAX_DIMENSIONS
        and all((np.abs(values) < _MAX_VALUE).all() for values in mixture)
        and (weights >= 0).all()
        and (variances >= 0).all()
        and (weights.sum(axis=0) > 0).all()
    )
    if not sound:
        raise MisheardError(f"{path}: a state's weights, means or variances are damaged")
    return Mixture(np.broadcast_to(weights / weights.sum(axis=0), means.shape), means, variances)


def _pool(mixtures: list[Mixture]) -> Mixture:
    weights, means, variances = map(np.concatenate, zip(*mixtures, strict=True))
    return Mixture(weights / len(mixtures), means, variances)
