"""What the hypothesis alone tells: the recogniser's confidence, timing, spelling and n-grams."""

import numpy as np

from misheard.models.arrays import Doubles, Floats, Ints, kernel, leaf_kernel
from misheard.models.confidence.history import History, Tally
from misheard.models.confidence.tokens import Columns, Tokens
from misheard.models.confusability.tables import Confusability
from misheard.models.language.model import Language
from misheard.models.language.ngrams import Ngrams, bigram_log_prob, trigram_log_prob
from misheard.models.language.vocabulary import SENTENCE_END, UNKNOWN

_FRAME_SECONDS = 0.01
_USUAL_VARIANCE = 0.08  # of one word's log duration
_RIVAL_POWER = 0.7


def logit(probability: np.ndarray, margin: float = 1e-4) -> np.ndarray:
    """Log odds, kept finite. Scores outside 0 to 1 keep their order, on a logarithmic scale."""
    inside = np.clip(probability, 0, 1)
    beyond = probability - inside
    odds = (inside + margin) / (1 - inside + margin)
    return np.asarray(np.log(odds) + np.sign(beyond) * np.log1p(np.abs(beyond)))


def confidence_columns(tokens: Tokens) -> Columns:
    confidence = np.clip(tokens.confidence, 0, 1)
    step = np.abs(confidence - tokens.shifted(confidence, -1))
    return {
        "confidence": confidence,
        # Neighbours with one confidence share a rival, such as the two written as one word.
        "confidence_step": np.sqrt(step),
        "confidence_logit": logit(tokens.confidence),
        "mean_confidence": tokens.mean(confidence),
    }


def log_seconds(tokens: Tokens) -> Doubles:
    return np.asarray(np.log(tokens.seconds + _FRAME_SECONDS))


def timing_columns(tokens: Tokens, history: History, phones: np.ndarray) -> Columns:
    """`stretch` is the log of a word's duration over its usual one."""
    duration, tally = log_seconds(tokens), history.words[tokens.ids].T
    timed, total = tally[Tally.TIMED], tally[Tally.LOG_SECONDS]
    by_length = np.log(0.02 + 0.075 * phones)
    stretch = duration - (total + by_length) / (timed + 1)
    squares = np.maximum(tally[Tally.LOG_SECONDS_SQUARED] - total**2 / np.maximum(timed, 1), 0)
    deviation = np.sqrt((squares + 5 * _USUAL_VARIANCE) / (timed + 4))
    mean_stretch = tokens.mean(stretch)
    pause = np.maximum(tokens.start - tokens.shifted(tokens.end, -1), 0)
    return {
        "log_seconds": duration,
        "seconds_per_phone": duration - by_length,
        "stretch": stretch,
        "mean_stretch": mean_stretch,
        "own_stretch": stretch - mean_stretch,
        "stretch_deviations": (stretch - mean_stretch) / deviation,
        "pause_before": np.log(pause + 2 * _FRAME_SECONDS),
    }


def phone_counts(tokens: Tokens, language: Language) -> np.ndarray:
    """The length of each token's first pronunciation, or a guess from its letters."""
    lexicon = language.lexicon
    first = lexicon.variant_start[tokens.ids]
    listed = lexicon.phone_start.take(first + 1, mode="clip") - lexicon.phone_start[first]
    return np.where(lexicon.variant_start[tokens.ids + 1] > first, listed, 0.8 * tokens.letters)


def spelling_columns(tokens: Tokens, confusability: Confusability, phones: np.ndarray) -> Columns:
    known = tokens.ids != UNKNOWN
    return {
        "is_token": tokens.is_token,
        "place": np.log1p(np.minimum(tokens.place, 30)),
        "remaining": np.log1p(np.minimum(tokens.remaining, 30)),
        "letters": np.log(tokens.letters),
        "phones": np.log(phones),
        "is_piece": tokens.pieces > 1,
        "repeats_previous": known & (tokens.ids == tokens.previous_ids),
        "repeats_earlier": known & (tokens.ids == tokens.shifted(tokens.ids, -2, -1)),
        "acoustic_confusability": np.log1p(np.maximum(-confusability.ac[tokens.ids], 0)),
    }


def ngram_columns(tokens: Tokens, ngrams: Ngrams, prefix: str) -> Columns:
    """A `gain` is how much likelier the context makes a word than its unigram does."""
    older_ids = tokens.shifted(tokens.previous_ids, -1, np.int32(UNKNOWN))
    log_prob, order, skipping = _score_ngrams(ngrams, older_ids, tokens.previous_ids, tokens.ids)
    unigram = ngrams.unigram_log_prob[tokens.ids]
    gain = log_prob - unigram
    next_gain = tokens.shifted(gain, 1)
    return {
        f"{prefix}_unigram": unigram,
        f"{prefix}_trigram": log_prob,
        f"{prefix}_order": order,
        f"{prefix}_gain": gain,
        f"{prefix}_next_gain": next_gain,
        f"{prefix}_whole_gain": gain + next_gain + tokens.shifted(gain, 2, 0),
        f"{prefix}_gain_without": tokens.shifted(skipping - log_prob, 1) - gain,
        f"{prefix}_mean_trigram": tokens.mean(log_prob),
    }


def rival_columns(tokens: Tokens, history: History) -> Columns:
    """The odds that one of the word's usual confusions was said, between these neighbours."""
    return {"rival_odds": np.log(_rival_odds(history, tokens.previous_ids, tokens.ids) + 1e-3)}


@kernel
def _score_ngrams(ngrams: Ngrams, older_ids: Ints, previous_ids: Ints, ids: Ints) -> Floats:
    """Each word's trigram and its order, and its bigram if the word before it were not there."""
    scores = np.empty((3, len(ids)), np.float32)
    for row, word in enumerate(ids):
        log_prob, order = trigram_log_prob(ngrams, older_ids[row], previous_ids[row], word)
        scores[0, row], scores[1, row] = log_prob, order
        scores[2, row] = bigram_log_prob(ngrams, older_ids[row], word)
    return scores


@kernel
def _rival_odds(history: History, previous_ids: Ints, ids: Ints) -> Floats:
    ngrams, odds = history.spoken, np.zeros(len(ids), np.float32)
    for row, word in enumerate(ids):
        if word == SENTENCE_END or history.rivals[word, 0] < 0:
            continue
        own = _fit_between(ngrams, previous_ids[row], word, ids[row + 1])
        for rank, rival in enumerate(history.rivals[word]):
            if rival >= 0:
                lead = _fit_between(ngrams, previous_ids[row], rival, ids[row + 1]) - own
                odds[row] += history.rival_share[word, rank] * np.exp(_RIVAL_POWER * lead)
    return odds


@leaf_kernel
def _fit_between(ngrams: Ngrams, previous: int, word: int, following: int) -> float:
    gain = bigram_log_prob(ngrams, previous, word) - ngrams.unigram_log_prob[word]
    return float(gain + bigram_log_prob(ngrams, word, following))
