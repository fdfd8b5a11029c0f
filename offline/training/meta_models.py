"""Embedded Baum-Welch training of the meta-models, on references and the phones heard in them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from misheard.models.alignment import Outcome, align
from misheard.models.arrays import Floats, Ints
from misheard.models.language.model import Language
from misheard.models.language.phones import SILENCE, phone_spelling
from misheard.models.meta.chains import align_words, chain_units, choose_variants, first_variants
from misheard.models.meta.decoder import MetaDecoder, best_strings
from misheard.models.meta.hmm import FIRST_PHONE, PAUSE, Hmms, Stream, forward_backward
from misheard.models.meta.model import (
    DURATION_CLASSES,
    SYMBOLS_PER_PHONE,
    UNTIMED,
    Alphabet,
    MetaModels,
    make_stream,
    phone_times,
    preceding,
)
from misheard.models.meta.tree import build_tree
from misheard.models.record import Phone
from misheard.offline.training.meta_contexts import (
    estimate_in_context,
    estimate_phones,
    find_contexts,
    normalised,
    zero_hmms,
)

PASSES = 10
_VARIANT_PASSES = (3, 7)  # the passes before which each word's best variant is chosen anew
_ALPHAS = (1.0, 0.85, 1.15, 0.7, 1.3, 0.5, 1.6)  # a tie goes to the earlier
_TUNING_PHONES = 12_000

# Rows: from states 0 to 2, then from outside. Columns: to states 0 to 2, then out.
_PHONE_MOVES: dict[int, list[list[float]]] = {
    2: [[0.1, 0.3, 0, 0.6], [0, 0.1, 0, 0.9], [0, 0, 0, 1], [0.4, 0.5, 0, 0.1]],
    3: [[0.1, 0.7, 0.1, 0.1], [0, 0.05, 0.1, 0.85], [0, 0, 0.1, 0.9], [0.1, 0.75, 0.05, 0.1]],
}
_PAUSE_MOVES: dict[int, list[list[float]]] = {
    2: [[0.2, 0.2, 0, 0.6], [0, 0.3, 0, 0.7], [0, 0, 0, 1], [0.1, 0.1, 0, 0.8]],
    3: [[0.2, 0.3, 0.1, 0.4], [0, 0.2, 0.1, 0.7], [0, 0, 0.3, 0.7], [0.05, 0.1, 0.05, 0.8]],
}


@dataclass
class Sentence:
    """A reference, its chosen variants, and what the phone recogniser made of it."""

    words: Ints
    variants: Ints
    stream: Stream


class MetaTrainer:
    """Holds the aligned training data, so that models without some of it are quick to make."""

    def __init__(
        self,
        language: Language,
        examples: Sequence[tuple[list[str], Sequence[Phone]]],
        states: int = 3,
    ) -> None:
        """`examples` pairs reference tokens with heard phones. `states` is 2 or 3."""
        self._language = language
        self._alphabet = _find_alphabet([phones for _, phones in examples])
        symbols = [self._alphabet.symbols(phones, phone_times(phones)) for _, phones in examples]
        self._background = _estimate_background(symbols, len(self._alphabet.names) + 1)
        self.sentences = []
        for (tokens, _), heard in zip(examples, symbols, strict=True):
            words = language.vocabulary.ids(tokens)
            letters = np.array([len(token) for token in tokens], np.int32)
            variants = first_variants(language.lexicon, words, letters)
            self.sentences.append(Sentence(words, variants, make_stream(heard, self._background)))
        self._contexts = find_contexts(language, np.concatenate([s.words for s in self.sentences]))
        self._prior = self.hmms = _initial_hmms(language, self._alphabet, self._background, states)
        self._tree = build_tree(language)

    def train(self, advance: Callable[[int], None] = lambda _: None) -> None:
        """Re-estimate the context-free units, and then count by triphone under them."""
        units = self._contexts.context_free_units
        for index in range(PASSES):
            if index in _VARIANT_PASSES:
                self._choose_variants()
            counts = zero_hmms(*self.hmms.emissions.shape[:2])
            self.expect(self.sentences, units, counts)
            self.hmms = estimate_phones(counts, self._prior)
            advance(1)
        self._counts = self._count_triphones(self.sentences)

    def expect(self, sentences: Iterable[Sentence], slots: Ints, counts: Hmms) -> float:
        """Add the expected counts, and return the log likelihood ratio of what could be aligned."""
        lexicon, units, total = self._language.lexicon, self._contexts.context_free_units, 0.0
        for sentence in sentences:
            chain = chain_units(lexicon, units, sentence.variants)[0]
            targets = chain_units(lexicon, slots, sentence.variants)[0]
            log_ratio = forward_backward(self.hmms, chain, sentence.stream, targets, counts)[0]
            total += log_ratio if np.isfinite(log_ratio) else 0.0
        return total

    def models(self, without: Iterable[int] = (), alpha: float = 1.0) -> MetaModels:
        """The meta-models, leaving out the counts of the examples with these indices."""
        left_out = self._count_triphones([self.sentences[index] for index in without])
        counts = Hmms(*(np.maximum(a - b, 0) for a, b in zip(self._counts, left_out, strict=True)))
        hmms, units = estimate_in_context(counts, self._contexts, self._prior)
        return MetaModels(self._alphabet, self._background, hmms, units, self._tree, alpha)

    def tune_alpha(self, held_out: Sequence[int], language: Language) -> float:
        """The power of the language model that decodes these examples with the fewest errors."""
        decoder = MetaDecoder(language, self.models(held_out))
        phones = sum(len(self.sentences[index].stream.symbols) for index in held_out)
        sample = [self.sentences[index] for index in held_out[:: 1 + phones // _TUNING_PHONES]]
        errors = np.zeros(len(_ALPHAS))
        for sentence in sample:
            lattice = decoder.lattice(sentence.stream)
            for trial, alpha in enumerate(_ALPHAS):
                decoded = best_strings(lattice, alpha, 1)[0]
                outcomes, _, deletions = align([sentence.words.tolist()], [decoded.tolist()])
                errors[trial] += np.count_nonzero(outcomes != Outcome.CORRECT) + deletions.sum()
        return _ALPHAS[int(np.argmin(errors))]

    def _count_triphones(self, sentences: Iterable[Sentence]) -> Hmms:
        counts = self._contexts.zero_counts(self._background.shape[1])
        self.expect(sentences, self._contexts.slot, counts)
        return counts

    def _choose_variants(self) -> None:
        model = self.hmms, self._contexts.context_free_units, self._language.lexicon
        for sentence in self.sentences:
            spans = align_words(*model, sentence.variants, sentence.stream)
            chosen = choose_variants(*model, sentence.words, sentence.stream, *spans)
            sentence.variants = np.where(chosen >= 0, chosen, sentence.variants)


def _find_alphabet(utterances: Sequence[Sequence[Phone]]) -> Alphabet:
    """The names that were heard, each with the quantiles of its durations."""
    seconds: dict[str, list[float]] = {}
    spell = phone_spelling({phone.phone for phones in utterances for phone in phones})
    for phones in utterances:
        for phone in phones:
            durations = seconds.setdefault(spell(phone.phone), [])
            if phone.start is not None and phone.end is not None:
                durations.append(phone.end - phone.start)
    names, shares = sorted(seconds), np.arange(1, DURATION_CLASSES) / DURATION_CLASSES
    edges = [np.quantile(seconds.get(name) or [0.0], shares) for name in [*names, ""]]
    # Durations are whole frames, so an edge must lie between two of them.
    return Alphabet(names, (np.array(edges) + 0.002).astype(np.float32))


def _estimate_background(utterances: Sequence[Ints], heard: int) -> Floats:
    """The free phone loop: a phone bigram times each phone's share of the duration class."""
    counts = np.zeros((heard, heard * SYMBOLS_PER_PHONE), np.float32)
    for symbols in utterances:
        np.add.at(counts, (preceding(symbols, counts), symbols), 1)
    by_duration = counts.reshape(heard, heard, SYMBOLS_PER_PHONE)
    pairs = by_duration.sum(axis=2)
    unigram = (pairs.sum(axis=0) + 1) / (pairs.sum() + heard)
    bigram = (pairs + 200 * unigram) / (pairs.sum(axis=1, keepdims=True) + 200)
    durations = by_duration.sum(axis=0) + 1
    durations /= durations[:, :UNTIMED].sum(axis=1, keepdims=True)
    durations[:, UNTIMED] = 1
    return np.asarray(bigram[:, :, None] * durations, np.float32).reshape(counts.shape)


def _initial_hmms(language: Language, alphabet: Alphabet, background: Floats, states: int) -> Hmms:
    """Every unit starts as the free phone loop, leaning to the heard phone of its own name."""
    hmms = zero_hmms(FIRST_PHONE + len(language.phone_names), background.shape[1])
    hmms.transitions[:], hmms.transitions[PAUSE] = _PHONE_MOVES[states], _PAUSE_MOVES[states]
    average = background.mean(axis=0)
    hmms.emissions[:] = average[:, None]
    for unit, name in [(PAUSE, SILENCE), *enumerate(language.phone_names, FIRST_PHONE)]:
        if (heard := alphabet.index.get(alphabet.spell(name))) is not None:
            own = slice(heard * SYMBOLS_PER_PHONE, (heard + 1) * SYMBOLS_PER_PHONE)
            shares = average[own] / average[own][UNTIMED]
            hmms.emissions[unit, own] += shares[:, None] * np.array([0.3, 1.5, 0.3])
    return normalised(hmms)
