"""Full meta-model decoding beside flashlight-text's lexicon decoder with KenLM.

The peer gets the same lexicon and bigram. It has no HMMs, so the context-free meta-models become
CTC frames: one for each heard phone, where a blank is an insertion, and one between each two, where
a phone is a deletion. `python -m tests.bench.decoding` searches its settings on training speakers.
"""

import math
import time
from collections import Counter

import numpy as np
from flashlight.lib.text.decoder import (
    CriterionType,
    LexiconDecoder,
    LexiconDecoderOptions,
    SmearingMode,
    Trie,
)
from flashlight.lib.text.decoder.kenlm import KenLM
from flashlight.lib.text.dictionary import Dictionary

from misheard.models.alignment import align
from misheard.models.bundle import load_bundle
from misheard.models.confidence.phone_features import LIVE_BEAMS
from misheard.models.language.vocabulary import UNKNOWN
from misheard.models.meta.decoder import FULL_BEAMS, MetaDecoder
from misheard.models.meta.hmm import FIRST_PHONE, OUTSIDE, PAUSE, STATES
from misheard.models.meta.model import phone_times
from misheard.models.text.normalise import tokenise
from misheard.offline.corpus.reading import read_corpus
from tests.bench.harness import CORPORA, WORK, Row, bundle_for, seconds, speedups

_MOST_HOMOPHONES = 6  # the peer's trie holds no more
TUNED = {"beam": 150, "threshold": 10, "tokens": 12, "alpha": 0.9, "word": -1.2, "insertion": -3}
TRIALS = {
    "alpha": (0.75, 0.9, 1.05),
    "word": (-2.0, -0.6),
    "insertion": (-4, -2),
    "tokens": (8, 20),
    "threshold": (7, 13),
    "beam": (25, 60, 500),
}


def rows():
    bundle = load_bundle(bundle_for("librispeech"))
    records = read_corpus([CORPORA / "librispeech/test.jsonl.gz"])[::8]
    flashlight = Flashlight(bundle)
    for job, beams, peer_beam in ("full", FULL_BEAMS, TUNED["beam"]), ("narrow", LIVE_BEAMS, 25):
        decoder = MetaDecoder(bundle.language, bundle.meta_models, beams)
        yield race(
            job, records, decoder, flashlight.prepare(records, **TUNED | {"beam": peer_beam})
        )


def race(job, records, decoder, peer):
    def ours():
        return [decoder.decode(record.phones, 100)[0] for record in records]

    accuracy, peers = word_accuracy(records, ours()), word_accuracy(records, peer())
    assert accuracy >= peers
    note = f"word accuracy {accuracy:.1%}, against {peers:.1%}"
    ratios = speedups(ours, peer, 3)
    return Row(f"meta-model decoding, {job} beams", "flashlight-text", ratios, "×", 2, note=note)


def word_accuracy(records, decoded):
    outcomes, said, deletions = align([tokenise(record.reference) for record in records], decoded)
    return 1 - (np.count_nonzero(outcomes) + deletions.sum()) / len(said)


class Flashlight:
    """Tokens are the phones, then silence, then the blank."""

    def __init__(self, bundle):
        language, self.models = bundle.language, bundle.meta_models
        self.words, self.silence = language.vocabulary.words, len(language.phone_names)
        self.lm = KenLM(str(bigram_file(language)), Dictionary(self.words))
        self.trie = Trie(self.silence + 2, self.silence)
        unigrams, homophones = language.ngrams.unigram_log_prob / math.log(10), Counter()
        for word in np.argsort(-unigrams).tolist():
            for phones in language.lexicon.pronunciations(word):
                homophones[phones.tobytes()] += 1
                if homophones[phones.tobytes()] <= _MOST_HOMOPHONES:
                    self.trie.insert(phones.tolist(), word, unigrams[word])
        self.trie.smear(SmearingMode.MAX)
        units = [*range(FIRST_PHONE, FIRST_PHONE + self.silence), PAUSE]
        moves = self.models.hmms.transitions[units].astype(float)
        stays = np.linalg.inv(np.eye(STATES) - moves[:, :STATES, :STATES])
        visits = np.einsum("us,ust->ut", moves[:, OUTSIDE, :STATES], stays)
        shares = visits / visits.sum(axis=1, keepdims=True)
        self.heard = np.einsum("uks,us->ku", self.models.hmms.emissions[units], shares)
        self.deleted = moves[:, OUTSIDE, OUTSIDE]

    def prepare(self, records, beam, threshold, tokens, alpha, word, insertion):
        """A function that decodes the records. Making their frames is not part of it."""
        options = LexiconDecoderOptions(
            beam,
            tokens,
            threshold,
            alpha * math.log(10),
            word,
            -math.inf,
            0,
            False,
            CriterionType.CTC,
        )
        silence, blank = self.silence, self.silence + 1
        decoder = LexiconDecoder(options, self.trie, self.lm, silence, blank, UNKNOWN, [], False)
        tables = [self.frames(record.phones, insertion) for record in records]

        def decode(table):
            best = decoder.decode(table.ctypes.data, *table.shape)[0]
            return [self.words[index] for index in best.words if index >= 0]

        return lambda: [decode(table) for table in tables]

    def frames(self, phones, insertion):
        stream = self.models.stream(self.models.alphabet.symbols(phones, phone_times(phones)))
        ratios = self.heard[stream.symbols] * stream.inverse_background[:, None]
        table = np.zeros((2 * len(phones) + 1, self.silence + 2), np.float32)
        table[1::2, :-1], table[1::2, -1] = np.log(ratios * (1 - self.deleted)), insertion
        table[::2, :-1] = np.log(self.deleted)
        return table


def bigram_file(language):
    path, words, ngrams = WORK / "english-bigram.arpa", language.vocabulary.words, language.ngrams
    unigrams = np.array([ngrams.unigram_log_prob, ngrams.unigram_backoff]).T / math.log(10)
    previous = np.repeat(words, np.diff(ngrams.bigram_start)).tolist()
    log_probs = np.minimum(ngrams.bigram_log_prob / math.log(10), 0).tolist()
    bigrams = zip(log_probs, previous, ngrams.bigram_word.tolist(), strict=True)
    with path.open("w") as file:
        file.write(f"\\data\\\nngram 1={len(words)}\nngram 2={len(previous)}\n\n\\1-grams:\n")
        file.writelines(
            f"{p:.5f}\t{w}\t{b:.5f}\n" for w, (p, b) in zip(words, unigrams, strict=True)
        )
        file.write("\n\\2-grams:\n")
        file.writelines(f"{p:.5f}\t{first} {words[second]}\n" for p, first, second in bigrams)
        file.write("\n\\end\\\n")
    return path


def main():
    """Vary each of the peer's settings around `TUNED`."""
    flashlight = Flashlight(load_bundle(bundle_for("librispeech")))
    records = read_corpus([CORPORA / "librispeech/train.jsonl.gz"])[::40]
    for name, values in TRIALS.items():
        for value in values:
            decode, decoded = flashlight.prepare(records, **TUNED | {name: value}), []
            took = seconds(lambda: decoded.extend(decode()), time.process_time)  # noqa: B023
            print(
                f"{name} {value}: {word_accuracy(records, decoded):.1%} in {took:.1f} s", flush=True
            )


if __name__ == "__main__":
    main()
