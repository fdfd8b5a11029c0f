"""What the parallel phone recogniser tells about each token, through the meta-models."""

import numpy as np

from misheard.models.arrays import Floats, Ints, kernel
from misheard.models.confidence.phone_fit import FIT_NAMES, fit_tokens
from misheard.models.confidence.tokens import Columns, Tokens
from misheard.models.language.model import Language
from misheard.models.language.vocabulary import SENTENCE_START, UNKNOWN
from misheard.models.meta.chains import align_words, first_variants
from misheard.models.meta.decoder import MetaDecoder
from misheard.models.meta.lattice import Beams, Lattice, arc_posteriors
from misheard.models.meta.model import MetaModels, phone_times

LIVE_BEAMS = Beams(spot_floor=1e-2, starts=12, ends=8, width=8.0)
_HYPOTHESIS_BONUS = 2.0  # nats for each hypothesis word, so that a token is judged among them

_POSTERIOR_NAMES = ("posterior", "overlap_posterior", "word_surplus", "rival_posterior")
PHONE_NAMES = (
    *FIT_NAMES,
    *(f"meta_{name}" for name in _POSTERIOR_NAMES),
    *(f"anchored_{name}" for name in _POSTERIOR_NAMES),
)


def phone_columns(tokens: Tokens, language: Language, models: MetaModels, cohorts: Ints) -> Columns:
    table = np.full((len(PHONE_NAMES), len(tokens)), np.nan, np.float32)
    decoder = MetaDecoder(language, models, LIVE_BEAMS)
    for utterance, record in enumerate(tokens.records):
        if record.phones is None:
            continue
        rows = tokens.rows(utterance)
        words, times = tokens.ids[rows], phone_times(record.phones)
        stream = models.stream(models.alphabet.symbols(record.phones, times))
        model = models.hmms, models.units, language.lexicon
        word_times = np.array([tokens.start[rows], tokens.end[rows]])
        if np.isnan(word_times.sum() + times.sum()):
            variants = first_variants(language.lexicon, words, tokens.letters[rows])
            spans = np.array(align_words(*model, variants, stream))
        else:
            middles = np.maximum.accumulate(times.mean(axis=0))
            spans = np.searchsorted(middles, word_times).astype(np.int32)
        fits, given = fit_tokens(*model, cohorts, stream, times, words, spans, word_times)
        lattice = decoder.lattice(stream, given)
        table[:, rows.start : rows.stop + 1] = np.vstack(
            [
                fits,
                _posteriors(lattice, models.alpha, 0.0, words, spans),
                _posteriors(lattice, models.alpha, _HYPOTHESIS_BONUS, words, spans),
            ]
        )
    columns: Columns = dict(zip(PHONE_NAMES, table, strict=True))
    for name in ("phone_ratio_each", "phone_match_share", "meta_posterior"):
        columns[f"mean_{name}"] = tokens.mean(columns[name])
    return columns


@kernel
def _posteriors(lattice: Lattice, alpha: float, bonus: float, words: Ints, spans: Ints) -> Floats:
    """`_POSTERIOR_NAMES`: how much of the lattice's mass has each token where it lies."""
    length = lattice.position[-1]
    token_at = np.searchsorted(spans[0], np.arange(length + 1), side="right") - 1
    bonuses = np.zeros(len(lattice.word))
    for node in np.flatnonzero(lattice.is_start):
        position = lattice.position[node]
        for token in range(max(token_at[position] - 1, 0), min(token_at[position] + 2, len(words))):
            if words[token] == lattice.word[node] and abs(spans[0, token] - position) <= 1:
                bonuses[node] = bonus
    posteriors = arc_posteriors(lattice, alpha, 0.8, bonuses)
    mass = np.zeros((len(_POSTERIOR_NAMES), len(words) + 1))
    for node in np.flatnonzero(~lattice.is_start):
        word, end, passing = lattice.word[node], lattice.position[node], 0.0
        for arc in range(lattice.arc_start[node], lattice.arc_start[node + 1]):
            start = lattice.position[lattice.arc_source[arc]]
            passing += posteriors[arc]
            for token in range(max(token_at[start] - 1, 0), token_at[end] + 1):
                low, high = spans[0, token], max(spans[1, token], spans[0, token] + 1)
                overlap = min(end, high) - max(start, low)
                if overlap <= 0 or word == SENTENCE_START:
                    continue
                mass[2, token] += posteriors[arc] * overlap / (end - start)
                if word == words[token] and word != UNKNOWN:
                    mass[0, token] += posteriors[arc] * overlap / (high - low)
                    mass[1, token] += posteriors[arc]
                else:
                    mass[3, token] = max(mass[3, token], passing * overlap / (high - low))
    table = np.full(mass.shape, np.nan, np.float32)
    for token in range(len(words)):
        table[0, token] = np.log(mass[0, token] + 1e-6)
        table[1, token] = np.log((mass[1, token] + 1e-3) / (max(1 - mass[1, token], 0) + 1e-3))
        table[2, token], table[3, token] = np.log(mass[2, token] + 0.1), mass[3, token]
    return table
