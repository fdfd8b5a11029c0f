"""How well each token explains the phones that were heard where it lies."""

from enum import IntEnum

import numpy as np

from misheard.models.arrays import Doubles, Floats, Ints, kernel, leaf_kernel
from misheard.models.language.lexicon import Lexicon
from misheard.models.meta.chains import LEAST_RATIO, fit_word
from misheard.models.meta.hmm import FIRST_PHONE, PAUSE, STATES, WINDOW, Hmms, Stream


class Fit(IntEnum):
    """The features. Ratios are log likelihood ratios, against a free phone loop unless named."""

    RATIO = 0
    SLACK_RATIO = 1
    """With each end free to move by one phone."""
    RATIO_EACH = 2
    COHORT_RATIO = 3
    SURPLUS = 4
    """Phones heard over phones expected."""
    MATCH_SHARE = 5
    MATCH_SECONDS = 6
    PAUSE_SHARE = 7
    UNEXPLAINED_BEFORE = 8
    START_ERROR = 9
    """The distance from the token's start to the nearest edge of a phone."""
    END_ERROR = 10


FIT_NAMES = tuple(f"phone_{fit.name.lower()}" for fit in Fit)
_COHORT_RIVALS = 5
_PAUSE_RATIO = 2.5  # a phone is a pause if the pause model likes it this much more than the loop
_MATCH_LIKELIHOOD = 0.04


@kernel
def fit_tokens(
    hmms: Hmms,
    units: Ints,
    lexicon: Lexicon,
    cohorts: Ints,
    stream: Stream,
    times: Doubles,
    words: Ints,
    spans: Ints,
    word_times: Doubles,
) -> tuple[Floats, Ints]:
    """The table of `Fit`, and each token's best variant at the positions where it may start.

    `times`, `spans` and `word_times` each have a row of starts and a row of ends.
    """
    length, model = len(stream.symbols), (hmms, units, lexicon)
    table = np.full((len(FIT_NAMES), len(words) + 1), np.nan, np.float32)
    given = np.full((length, 3), -1, np.int32)
    rows, states = np.empty((2, WINDOW)), np.empty((WINDOW, STATES))
    _place_tokens(hmms, stream, times, spans, word_times, table)
    for token, word in enumerate(words):
        start, end = spans[0, token], max(spans[1, token], spans[0, token])
        slack, variant = fit_word(*model, word, stream, start, end, 1, rows, states)
        if variant < 0:
            continue
        exact, rival = fit_word(*model, word, stream, start, end, 0, rows, states)[0], LEAST_RATIO
        for other in cohorts[word, :_COHORT_RIVALS]:
            if other >= 0:
                rival = max(rival, fit_word(*model, other, stream, start, end, 0, rows, states)[0])
        phones = lexicon.phones[lexicon.phone_start[variant] : lexicon.phone_start[variant + 1]]
        opens, closes = word_times[0, token], word_times[1, token]
        matches = matched_seconds = 0.0
        for position in range(start, end):
            match = _sounds_like(hmms, phones, stream.symbols[position])
            matches += match
            overlap = min(times[1, position], closes) - max(times[0, position], opens)
            matched_seconds += match * overlap
        fits = table[:, token]
        fits[Fit.RATIO.value], fits[Fit.SLACK_RATIO.value] = np.log(exact), np.log(slack)
        fits[Fit.RATIO_EACH.value] = np.log(slack) / len(phones)
        fits[Fit.COHORT_RATIO.value] = np.log(exact / rival)
        fits[Fit.SURPLUS.value] = np.log((end - start + 1) / (len(phones) + 1))
        fits[Fit.MATCH_SHARE.value] = matches / max(end - start, len(phones))
        fits[Fit.MATCH_SECONDS.value] = matched_seconds / (closes - opens + 0.01)
        for position in range(max(start - 1, 0), min(start + 2, length)):
            if variant not in (given[position, 0], given[position, 1], given[position, 2]):
                given[position, position - start + 1] = variant
    return table, given


@kernel
def _place_tokens(
    hmms: Hmms, stream: Stream, times: Doubles, spans: Ints, word_times: Doubles, table: Floats
) -> None:
    """The features that need only where the tokens lie, and not what they are."""
    length, covered = len(stream.symbols), 0
    speech_before = np.zeros(length + 1, np.int32)
    for position, symbol in enumerate(stream.symbols):
        ratio = hmms.emissions[PAUSE, symbol].mean() * stream.inverse_background[position]
        speech_before[position + 1] = speech_before[position] + (ratio <= _PAUSE_RATIO)
    for token in range(spans.shape[1]):
        start, end = spans[0, token], max(spans[1, token], spans[0, token])
        unexplained = max(speech_before[start] - speech_before[covered], 0)
        pauses = end - start - (speech_before[end] - speech_before[start])
        table[Fit.UNEXPLAINED_BEFORE.value, token] = np.log1p(unexplained)
        table[Fit.PAUSE_SHARE.value, token] = pauses / max(end - start, 1)
        table[Fit.START_ERROR.value, token] = _edge_error(times, start, word_times[0, token])
        table[Fit.END_ERROR.value, token] = _edge_error(times, end, word_times[1, token])
        covered = max(covered, end)
    table[Fit.UNEXPLAINED_BEFORE.value, -1] = np.log1p(speech_before[-1] - speech_before[covered])


@leaf_kernel
def _edge_error(times: Doubles, position: int, seconds: float) -> float:
    """NaN if the times are not known."""
    before = abs(times[1, position - 1] - seconds) if position > 0 else np.inf
    after = abs(times[0, position] - seconds) if position < times.shape[1] else np.inf
    return np.nan if np.isnan(before + after) else float(np.log(min(before, after, 0.3) + 0.01))


@leaf_kernel
def _sounds_like(hmms: Hmms, phones: Ints, symbol: int) -> bool:
    for phone in phones:
        if hmms.emissions[FIRST_PHONE + phone, symbol, 1] > _MATCH_LIKELIHOOD:
            return True
    return False
