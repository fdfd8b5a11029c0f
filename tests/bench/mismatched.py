"""LibriSpeech's training speakers on bad lines, decoded as `listen` does, for `build --mismatched`.

    python -m tests.bench.mismatched OUT.jsonl.gz [--minutes 20]

Pink noise is left out, since librispeech/noisy tests it. A run that is stopped can be resumed.
"""

import zlib
from pathlib import Path

import click
import msgspec
import numpy as np
from msgspec.structs import replace
from scipy.signal import fftconvolve

from misheard.offline.audio.noise import NoiseKind, add_noise
from misheard.offline.audio.recognisers import PhoneRecogniser, WordRecogniser, recognise
from misheard.offline.audio.samples import SAMPLE_RATE, read_samples
from tests.bench.recordings import recordings, speaker_of, transcripts
from tests.synthetic.speech import save

CONDITIONS = ("white", "babble", "brown", "room", "murmur")
SNR_DB = {
    "white": (12, 25),
    "babble": (8, 22),
    "brown": (5, 15),
    "room": (18, 25),
    "murmur": (8, 22),
}
BABBLERS = 6


@click.command()
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--minutes", default=20.0, help="How much audio to decode.")
def main(out, minutes):
    references = transcripts("train")
    everything = recordings("train")
    recognisers = WordRecogniser(), PhoneRecogniser()
    done = out.with_name(f"{out.name}.parts")
    done.mkdir(parents=True, exist_ok=True)
    parts = []
    for number, path in enumerate(recordings("train", minutes)):
        condition = CONDITIONS[number % len(CONDITIONS)]
        parts.append(part := done / f"{path.stem}-{condition}.json")
        if not part.exists():
            record = replace(
                recognise(degraded(path, condition, everything), *recognisers),
                id=part.stem,
                speaker=speaker_of(path),
                reference=references[path.stem],
            )
            part.write_bytes(msgspec.json.encode(record))
    save([msgspec.Raw(part.read_bytes()) for part in parts], out)


def degraded(path, condition, everything):
    rng = np.random.default_rng(zlib.crc32(path.stem.encode()))
    samples, snr_db = read_samples(path), rng.uniform(*SNR_DB[condition])
    if condition == "babble":
        others = [other for other in everything if speaker_of(other) != speaker_of(path)]
        talkers = rng.choice(others, BABBLERS, replace=False)
        babble = sum(np.resize(at_level(read_samples(t), 1), len(samples)) for t in talkers)
        return samples + at_level(babble, level(samples) * 10 ** (-snr_db / 20))
    if condition == "room":
        return add_noise(reverberant(samples, rng), NoiseKind.BROWN, snr_db, rng)
    return add_noise(samples, NoiseKind(condition), snr_db, rng)


def reverberant(samples, rng):
    """The direct sound, and a tail 0 to 8 dB weaker that dies away by 60 dB in 0.3 to 0.7 s."""
    length = int(rng.uniform(0.3, 0.7) * SAMPLE_RATE)
    response = rng.standard_normal(length) * np.logspace(0, -3, length)
    response *= 10 ** (-rng.uniform(0, 8) / 20) / np.linalg.norm(response)
    response[0] = 1
    return at_level(fftconvolve(samples, response)[: len(samples)], level(samples))


def level(samples):
    return np.sqrt(np.mean(samples**2))


def at_level(samples, wanted):
    return (samples * (wanted / level(samples))).astype(np.float32)


if __name__ == "__main__":
    main()
