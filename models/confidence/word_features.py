"""What the hypothesis alone tells: the recogniser's confidence, timing, n-grams and confusability."""

import numpy as np

from misheard.models.arrays import Floats, Ints, kernel
from misheard.models.confidence.history import History, Tally
from misheard.models.confidence.tokens import Columns, Tokens
from misheard.models.confusability.tables import Confusability
from misheard.models.language.model import Language
from misheard.models.language.ngrams import Ngrams, trigram_log_prob
from misheard.models.language.vocabulary import UNKNOWN

_FRAME_SECONDS = 0.01


def logit(probability: np.ndarray, margin: float = 1e-4) -> np.ndarray:
    """Log odds, kept finite. Scores outside 0 to 1 keep their order, on a logarithmic scale."""
    inside = np.clip(probability, 0, 1)
    beyond = probability - inside
    odds = (inside + margin) / (1 - inside + margin)
    return np.asarray(np.log(odds) + np.sign(beyond) * np.log1p(np.abs(beyond)))


def confidence_columns(tokens: Tokens) -> Columns:
    confidence = np.clip(tokens.confidence, 0, 1)
    return {
        "confidence": confidence,
        "confidence_logit": logit(tokens.confidence),
        "mean_confidence": tokens.mean(confidence),
    }


def timing_columns(tokens: Tokens, history: History, phones: np.ndarray) -> Columns:
    """`stretch` is the log of a word's duration over its usual one."""
    log_seconds = np.log(tokens.seconds + _FRAME_SECONDS)
    tally = history.words[tokens.ids].T
    by_length = np.log(0.02 + 0.075 * phones)
    usual = (tally[Tally.LOG_SECONDS] + by_length) / (tally[Tally.TIMED] + 1)
    stretch = log_seconds - usual
    mean_stretch = tokens.mean(stretch)
    pause = np.maximum(tokens.start - tokens.shifted(tokens.end, -1), 0)
    return {
        "log_seconds": log_seconds,
        "seconds_per_phone": log_seconds - by_length,
        "stretch": stretch,
        "mean_stretch": mean_stretch,
        "own_stretch": stretch - mean_stretch,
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
    older_ids = tokens.shifted(tokens.previous_ids, -1, np.int32(UNKNOWN))
    log_prob, order = _score_ngrams(ngrams, older_ids, tokens.previous_ids, tokens.ids)
    unigram = ngrams.unigram_log_prob[tokens.ids]
    return {
        f"{prefix}_unigram": unigram,
        f"{prefix}_trigram": log_prob,
        f"{prefix}_order": order,
        f"{prefix}_context_gain": log_prob - unigram,
        f"{prefix}_mean_trigram": tokens.mean(log_prob),
    }


@kernel
def _score_ngrams(ngrams: Ngrams, older_ids: Ints, previous_ids: Ints, ids: Ints) -> Floats:
    scores = np.empty((2, len(ids)), np.float32)
    for row, word in enumerate(ids):
        log_prob, order = trigram_log_prob(ngrams, older_ids[row], previous_ids[row], word)
        scores[0, row], scores[1, row] = log_prob, order
    return scores
