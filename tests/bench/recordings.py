"""The LibriSpeech recordings that the decoding experiments use."""

from itertools import chain, groupby, zip_longest

import numpy as np

from misheard.offline.audio.samples import file_seconds
from tests.bench.harness import CORPORA

AUDIO = CORPORA / "audio"


def speaker_of(path):
    return path.stem.partition("-")[0]


def transcripts(split):
    return dict(line.split(" ", 1) for line in (AUDIO / f"{split}.text").read_text().splitlines())


def recordings(split, minutes=np.inf):
    """A recording of each speaker in turn, up to `minutes`. More minutes only add to the list."""
    rng = np.random.default_rng(0)
    by_speaker = groupby(sorted((AUDIO / split).glob("*.opus")), speaker_of)
    turns = zip_longest(*(rng.permutation(list(paths)) for _, paths in by_speaker))
    chosen, seconds = [], 0.0
    for path in filter(None, chain.from_iterable(turns)):
        if seconds >= 60 * minutes:
            break
        chosen.append(path)
        seconds += file_seconds(path)
    return chosen
