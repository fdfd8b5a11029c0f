"""A Baum-Welch pass beside hmmlearn, on the same chains of meta-models.

hmmlearn has no silent states, so each chain is expanded into one dense model, outside the timing.
A last state that emits a symbol of its own makes the chain end where the stream does.
"""

import logging

import numpy as np
from hmmlearn.hmm import CategoricalHMM

from misheard.models.bundle import load_bundle
from misheard.models.meta.chains import chain_units
from misheard.models.meta.hmm import FIRST_PHONE, OUTSIDE, STATES
from misheard.models.meta.model import SYMBOLS_PER_PHONE, UNTIMED
from misheard.models.text.normalise import tokenise
from misheard.offline.corpus.reading import read_corpus
from misheard.offline.training.meta_contexts import zero_hmms
from misheard.offline.training.meta_models import MetaTrainer
from tests.bench.harness import CORPORA, Row, bundle_for, speedups


def rows():
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)  # one sentence is little data, it warns
    yield race("librispeech", step=60)
    yield race("an4", step=4)


def race(corpus, step):
    language = load_bundle(bundle_for(corpus)).language
    records = read_corpus([CORPORA / corpus / "train.jsonl.gz"])
    trainer = MetaTrainer(language, [(tokenise(r.reference), r.phones) for r in records])
    trainer.train()
    sentences, units = trainer.sentences[::step], FIRST_PHONE + language.lexicon.phones
    chains = [chain_units(language.lexicon, units, each.variants)[0] for each in sentences]
    models = [expanded(trainer.hmms, chain) for chain in chains]
    end = trainer.hmms.emissions.shape[1]
    outputs = [np.append(each.stream.symbols, end)[:, None] for each in sentences]

    def ours():
        return trainer.expect(sentences, units, zero_hmms(*trainer.hmms.emissions.shape[:2]))

    def peer():  # the expectation step alone, as in ours
        return sum(m._do_estep(x, None)[1] for m, x in zip(models, outputs, strict=True))

    background = sum(np.log(each.stream.inverse_background).sum() for each in sentences)
    assert np.isclose(ours() - background, peer(), rtol=1e-3)
    return Row(f"Baum-Welch pass, {corpus}", "hmmlearn", speedups(ours, peer, 3), "×", 10)


def expanded(hmms, chain):
    size, symbols = STATES * len(chain) + 1, hmms.emissions.shape[1]
    moves, emissions = np.zeros((size, size)), np.zeros((size, symbols + 1))
    moves[-1, -1] = emissions[-1, -1] = 1
    entering = moves[
        -1
    ].copy()  # where a path goes on reaching each link, from the last to the first
    for link, unit in reversed(list(enumerate(chain))):
        own, move = slice(STATES * link, STATES * (link + 1)), hmms.transitions[unit]
        moves[own] = move[:STATES, OUTSIDE, None] * entering
        moves[own, own] = move[:STATES, :STATES]
        entering = move[OUTSIDE, OUTSIDE] * entering
        entering[own] = move[OUTSIDE, :STATES]
        emissions[own, :-1] = hmms.emissions[unit].T
    emissions[:, UNTIMED:-1:SYMBOLS_PER_PHONE] = 0
    model = CategoricalHMM(size, n_features=symbols + 1, implementation="scaling")
    model.startprob_, model.transmat_, model.emissionprob_ = entering, moves, emissions
    return model
