"""Speech inside and outside the demo's grammar that its bundle was not trained on."""

from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from misheard.offline.corpus.reading import read_corpus
from misheard.offline.demo import files
from tests.bench.harness import WORK
from tests.synthetic import sentences
from tests.synthetic.speech import TEST_VOICES, TRAINING_VOICES, Studio, save, speakers


class Trial(NamedTuple):
    """Records, by what was said."""

    commands: list
    chatter: list
    no_speech: list
    near_misses: list


def tuning_trial():
    """For choosing a setting: new speakers and sentences, of the training voices and topics."""
    material = TRAINING_VOICES, sentences.TRAINING_CHATTER, sentences.TRAINING_STATIONS
    return _trial("tuning", 10, *material, counts=(120, 80, 20, 40))


def held_out_trial():
    """For reporting: voices, topics and unknown stations that training never met."""
    material = TEST_VOICES, sentences.TEST_CHATTER, sentences.TEST_STATIONS
    return _trial("test", 11, *material, counts=(300, 300, 60, 100))


def _trial(name, seed, voices, chatter, stations, counts):
    """Decoding takes minutes, so the records of each kind are kept in build/bench."""
    cast = speakers(voices, 20, np.random.default_rng(seed), name)
    draws = Trial(
        commands=sentences.command,
        chatter=lambda rng: _as_long_as_a_command(chatter, rng),
        no_speech=None,
        near_misses=lambda rng: sentences.near_command(rng, stations),
    )
    kinds = []
    for number, (kind, draw, count) in enumerate(zip(Trial._fields, draws, counts, strict=True)):
        path = WORK / "rejection" / f"{name}-{kind}.jsonl.gz"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            save(_decode(kind, draw, count, cast, np.random.default_rng([seed, number])), path)
        kinds.append(read_corpus([path]))
    return Trial(*kinds)


def _decode(kind, draw, count, cast, rng):
    studio = Studio(rng, prefix=kind)
    if draw is None:
        return [studio.no_speech(speaker) for speaker in islice(cycle(cast), count)]
    return list(map(studio.speech, cycle(cast), _unseen(lambda: draw(rng), count)))


def _as_long_as_a_command(chatter, rng):
    """Chatter is mostly shorter, and the grammar often makes nothing at all of a short sentence."""
    wanted = len(sentences.command(rng).split())
    drawn = (chatter.draw("chatter", rng) for _ in range(200))
    return min(drawn, key=lambda sentence: abs(len(sentence.split()) - wanted))


def _unseen(draw, count):
    """Distinct sentences that are in none of the files that the bundle is built from."""
    seen = {record.reference for record in read_corpus([files.TRAINING, files.MISMATCHED])}
    seen.update(files.SENTENCES.read_text().splitlines())
    found = []
    while len(found) < count:
        if (sentence := draw()) not in seen:
            seen.add(sentence)
            found.append(sentence)
    return found
