"""How far apart the acoustic model's states are, and the cheapest alignment of two words."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from misheard.models.arrays import Floats, Ints
from misheard.models.errors import MisheardError
from misheard.models.language.phones import canonical_phone

# Divergences are whole multiples of this, so that sums are exact in any order and ties are real.
DIVERGENCE_STEP = 1 / 256


@dataclass(frozen=True)
class States:
    """Phone p has the states `state_start[p]` up to `state_start[p + 1]`.

    `divergence` is [states, states], symmetric and zero on its diagonal (Bouwman et al., eq. 1).
    `silence` is the state at each end of a word. `origin` names the model, for people.
    """

    phone_names: list[str]
    state_start: Ints
    silence: int
    divergence: Floats
    origin: str

    def find(self, names: list[str]) -> list[int]:
        """The id here of each phone of a lexicon, or -1."""
        folded = {canonical_phone(name): phone for phone, name in enumerate(self.phone_names)}
        exact = {name: phone for phone, name in enumerate(self.phone_names)}
        return [exact.get(name, folded.get(canonical_phone(name), -1)) for name in names]

    def runs(self, names: list[str]) -> list[list[int]]:
        """The states of each phone of a lexicon. Raises if the phone sets do not match."""
        phones = self.find(names)
        if missing := [name for name, phone in zip(names, phones, strict=True) if phone < 0]:
            raise MisheardError(
                f"the phone sets differ: {len(missing)} of the lexicon's {len(names)} phones "
                f"({' '.join(missing[:8])}) are not in {self.origin}, "
                f"which has {' '.join(self.phone_names[:8])} and so on"
            )
        return [list(range(self.state_start[p], self.state_start[p + 1])) for p in phones]

    def chain(self, runs: list[list[int]], phones: list[int]) -> list[int]:
        """A pronunciation's states, between two silences."""
        return [self.silence, *(state for phone in phones for state in runs[phone]), self.silence]

    def name(self, state: int) -> str:
        """The phone and the state's place in it, from 1: `AH.2`."""
        phone = int(np.searchsorted(self.state_start, state, "right")) - 1
        return f"{self.phone_names[phone]}.{state - self.state_start[phone] + 1}"


class StateAlignment(NamedTuple):
    divergence: float
    pairs: list[tuple[int, int]]


def align_chains(states: States, first: list[int], second: list[int]) -> StateAlignment:
    """The cheapest path from both first states to both last: self-loops, no skips (figure 1)."""
    cost = states.divergence[np.ix_(first, second)].tolist()
    total = {(-1, -1): 0.0}

    def best_before(i: int, j: int) -> tuple[int, int]:
        cells = ((i - 1, j - 1), (i - 1, j), (i, j - 1))
        return min((cell for cell in cells if cell in total), key=total.__getitem__)

    for i, j in np.ndindex(len(first), len(second)):
        total[i, j] = cost[i][j] + total[best_before(i, j)]
    path = [(len(first) - 1, len(second) - 1)]
    while path[-1] != (0, 0):
        path.append(best_before(*path[-1]))
    return StateAlignment(total[path[0]], [(first[i], second[j]) for i, j in reversed(path)])
