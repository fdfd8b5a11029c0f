"""Remake offline/demo/data from the grammar: `python -m tests.synthetic`."""

from itertools import cycle, islice
from pathlib import Path

import numpy as np
from pocketsphinx import get_model_path

from misheard.offline.demo import files
from tests.synthetic import sentences
from tests.synthetic.speech import NOISY_SNR_DB, TRAINING_VOICES, Studio, save, speakers


def main():
    write_lexicon()
    rng = np.random.default_rng(0)
    files.SENTENCES.write_text("".join(f"{sentences.command(rng)}\n" for _ in range(2000)))
    training = speakers(TRAINING_VOICES, 20, rng, "train")
    held_out = speakers(TRAINING_VOICES, 10, rng, "caller")
    plans = [
        (files.TRAINING, development, training, 480),
        (files.NORMAL, normal, held_out, 80),
        (files.HARDER, harder, held_out, 110),
        (files.NOISY, noisy, held_out, 80),
        (files.MISMATCHED, mismatched, training, 340),
    ]
    for seed, (path, make, cast, count) in enumerate(plans, start=1):
        rng = np.random.default_rng(seed)
        studio = Studio(rng, prefix=path.name.partition(".")[0])
        records = [make(studio, speaker, rng) for speaker in islice(cycle(cast), count)]
        save(records, path)
        print(f"{path.name}: {count} utterances", flush=True)


def write_lexicon():
    """The entries of PocketSphinx's CMUdict for the grammar's words."""
    lines = Path(get_model_path("en-us/cmudict-en-us.dict")).read_text().splitlines(keepends=True)
    wanted = (line for line in lines if line.split()[0].partition("(")[0] in sentences.VOCABULARY)
    files.LEXICON.write_text("".join(wanted))


def development(studio, speaker, rng):
    return (harder if rng.random() < 0.1 else normal)(studio, speaker, rng)


def normal(studio, speaker, rng):
    return studio.speech(speaker, sentences.command(rng))


def harder(studio, speaker, rng):
    return studio.speech(speaker, sentences.harder_command(rng))


def noisy(studio, speaker, rng):
    return studio.speech(speaker, sentences.command(rng), NOISY_SNR_DB)


def chatter(studio, speaker, rng):
    return studio.speech(speaker, sentences.TRAINING_CHATTER.draw("chatter", rng))


def near_miss(studio, speaker, rng):
    return studio.speech(speaker, sentences.near_command(rng, sentences.TRAINING_STATIONS))


def no_speech(studio, speaker, rng):
    return studio.no_speech(speaker)


def mismatched(studio, speaker, rng):
    make = rng.choice([chatter, noisy, near_miss, no_speech], p=[0.4, 0.3, 0.2, 0.1])
    return make(studio, speaker, rng)


if __name__ == "__main__":
    main()
