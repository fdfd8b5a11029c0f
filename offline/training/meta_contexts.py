"""The maximisation step for meta-models: from expected counts to units, shared by context."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from misheard.models.arrays import Doubles, Floats, Ints
from misheard.models.language.model import Language
from misheard.models.meta.hmm import FIRST_PHONE, OUTSIDE, STATES, Hmms
from misheard.models.meta.model import SYMBOLS_PER_PHONE, UNTIMED

_PHONE_PRIOR = 10.0  # counts' worth of the broader model in each estimate
_CONTEXT_PRIOR = 25.0
_LEAST_TRIPHONES = 12  # a rarer triphone uses the unit of one of its two sides


@dataclass(frozen=True)
class Contexts:
    """Counts are kept in slots: the pause, the unknown sound, then each triphone of the lexicon
    that training can meet. A word's edge counts as a neighbour.

    `slot` runs beside `Lexicon.phones`, and is -1 for other triphones. `left` and `right` run
    beside it too, and number the biphones. `entry` names one lexicon entry for each triphone.
    """

    phone: Ints
    left: Ints
    right: Ints
    slot: Ints
    entry: Ints

    @property
    def context_free_units(self) -> Ints:
        return self.phone + np.int32(FIRST_PHONE)

    def zero_counts(self, symbols: int) -> Hmms:
        return zero_hmms(FIRST_PHONE + len(self.entry), symbols)


def zero_hmms(units: int, symbols: int) -> Hmms:
    moves = np.zeros((units, STATES + 1, STATES + 1), np.float32)
    return Hmms(moves, np.zeros((units, symbols, STATES), np.float32))


def find_contexts(language: Language, spoken_words: Ints) -> Contexts:
    lexicon, edge = language.lexicon, len(language.phone_names)
    phone = lexicon.phones.astype(np.int64)
    before, after = np.roll(phone, 1), np.roll(phone, -1)
    before[lexicon.phone_start[:-1]] = after[lexicon.phone_start[1:] - 1] = edge
    left = np.unique(before * edge + phone, return_inverse=True)[1]
    right = np.unique(after * edge + phone, return_inverse=True)[1]
    triphone = np.unique(left * (edge + 1) + after, return_inverse=True)[1]

    is_spoken = np.zeros(len(language.vocabulary), np.bool_)
    is_spoken[spoken_words] = True
    spoken = np.flatnonzero(is_spoken.repeat(np.diff(lexicon.phone_start[lexicon.variant_start])))
    met, first = np.unique(triphone[spoken], return_index=True)
    slot = np.full(len(phone), -1)
    slot[met] = FIRST_PHONE + np.arange(len(met))
    columns = phone, left, right, slot[triphone], spoken[first]
    return Contexts(*(column.astype(np.int32) for column in columns))


def estimate_phones(counts: Hmms, prior: Hmms) -> Hmms:
    """Context-free units, from their own counts."""
    return _smooth(_spread_untimed(counts), prior, _PHONE_PRIOR)


def estimate_in_context(counts: Hmms, contexts: Contexts, prior: Hmms) -> tuple[Hmms, Ints]:
    """All units, from the slots' counts; and the unit for each entry of `Lexicon.phones`.

    Biphones lean on their phone, and triphones on the product of their two biphones.
    """
    counts = _spread_untimed(counts)
    own = np.concatenate([np.arange(FIRST_PHONE), contexts.context_free_units[contexts.entry]])
    phones = _smooth(_pool(counts, own, len(prior.transitions)), prior, _PHONE_PRIOR)
    triphones = _take(counts, np.arange(FIRST_PHONE, len(own)))
    parts, units = [phones], contexts.context_free_units.copy()
    support, sides = np.zeros(len(units), np.float32), []
    for biphone in (contexts.left, contexts.right):
        met, first, of_slot = np.unique(
            biphone[contexts.entry], return_index=True, return_inverse=True
        )
        pooled = _pool(triphones, of_slot, len(met))
        side = _smooth(pooled, _take(phones, own[FIRST_PHONE + first]), _CONTEXT_PRIOR)
        seen, unit = np.zeros(len(units), np.float32), np.zeros(len(units), np.int32)
        seen[met], unit[met] = _occurrences(pooled), _count_units(parts) + np.arange(len(met))
        merit = np.minimum(seen, 200)[biphone]
        units = np.where(merit > support, unit[biphone], units)
        support = np.maximum(support, merit)
        parts.append(side)
        sides.append((side, of_slot))

    common = np.flatnonzero(_occurrences(triphones) >= _LEAST_TRIPHONES)
    left, right = (_take(side, of_slot[common]) for side, of_slot in sides)
    middle = _take(phones, own[FIRST_PHONE + common])
    product = Hmms(
        *(a * b / np.maximum(c, 1e-20) for a, b, c in zip(left, right, middle, strict=True))
    )
    unit = np.full(len(own) + 1, -1, np.int32)  # the last serves slot -1
    unit[FIRST_PHONE + common] = _count_units(parts) + np.arange(len(common))
    parts.append(_smooth(_take(triphones, common), normalised(product), _CONTEXT_PRIOR))
    units = np.where(unit[contexts.slot] >= 0, unit[contexts.slot], units)
    return Hmms(*map(np.concatenate, zip(*parts, strict=True))), units.astype(np.int32)


def normalised(weights: Hmms) -> Hmms:
    """Make every distribution sum to one, with each untimed symbol the sum of its durations."""
    moves = weights.transitions / np.maximum(weights.transitions.sum(axis=2, keepdims=True), 1e-20)
    emissions = _by_duration(weights.emissions.copy())
    emissions[:, :, UNTIMED] = emissions[:, :, :UNTIMED].sum(axis=2)
    emissions /= emissions[:, :, UNTIMED].sum(axis=1)[:, None, None]
    return Hmms(moves.astype(np.float32), emissions.reshape(weights.emissions.shape))


def _smooth(counts: Hmms, prior: Hmms, strength: float) -> Hmms:
    return normalised(
        Hmms(*(own + strength * broad for own, broad in zip(counts, prior, strict=True)))
    )


def _spread_untimed(counts: Hmms) -> Hmms:
    """Share the counts of phones that came without times among the duration classes."""
    emissions = _by_duration(counts.emissions)
    spread = emissions + emissions[:, :, UNTIMED, None] / np.float32(UNTIMED)
    return Hmms(counts.transitions, spread.reshape(counts.emissions.shape))


def _by_duration(emissions: Floats) -> Floats:
    units, symbols, _ = emissions.shape
    return emissions.reshape(units, symbols // SYMBOLS_PER_PHONE, SYMBOLS_PER_PHONE, STATES)


def _pool(counts: Hmms, group: np.ndarray, groups: int) -> Hmms:
    size = len(group)
    adder = sparse.csr_array((np.ones(size, np.float32), (group, np.arange(size))), (groups, size))
    return Hmms(
        *((adder @ table.reshape(size, -1)).reshape(groups, *table.shape[1:]) for table in counts)
    )


def _take(hmms: Hmms, units: np.ndarray) -> Hmms:
    return Hmms(hmms.transitions[units], hmms.emissions[units])


def _occurrences(counts: Hmms) -> Doubles:
    return np.asarray(counts.transitions[:, OUTSIDE].sum(axis=1))


def _count_units(parts: list[Hmms]) -> int:
    return sum(len(part.transitions) for part in parts)
