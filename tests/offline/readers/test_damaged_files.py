"""Seeded damage to every model format: a clear error or a sound model, in little memory."""

import contextlib
import gzip
import os
import random
import tracemalloc
from functools import partial

import numpy as np
import pocketsphinx
import pytest

from misheard.models.errors import MisheardError
from misheard.offline.readers.acoustic_model import read_acoustic_model
from misheard.offline.training.acoustic_divergence import measure_states
from misheard.offline.training.language import load_ngrams, load_pronunciations
from tests.model_files import ARPA, LEXICON, write_htk, write_kaldi, write_sphinx

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

TRIALS = int(os.environ.get("FUZZ_TRIALS", "120"))
PIECES = [
    *(n.to_bytes(4, "little", signed=True) for n in (0, 1, -1, 2**31 - 1, -(2**31), 2**20)),
    *(np.float32(x).tobytes() for x in (np.nan, np.inf, 1e38, 1e-40)),
    *b"nan inf -1 0 1e999 1e29 99999999999999999999 \\ < > [ ] ~h # \xff \xc2\xb2".split(),
    b"\n",
    b" ",
]


def damage(data, rng, places):
    data = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        at, piece = rng.choice(places), rng.choice([*PIECES, rng.randbytes(1)])
        match rng.randrange(8):
            case 0:
                del data[at:]
            case 1:
                del data[at : at + rng.randint(1, 12)]
            case 2:
                data[at:at] = piece
            case _:
                data[at : at + len(piece)] = piece
    return data


def survive_damage(path, read, places=None):
    clean, rng = path.read_bytes(), random.Random(path.name)
    read()
    tracemalloc.start()
    try:
        for _ in range(TRIALS):
            path.write_bytes(damage(clean, rng, places or range(len(clean))))
            with contextlib.suppress(MisheardError):
                read()
        assert tracemalloc.get_traced_memory()[1] < 100e6  # a first failure may compile a kernel
    finally:
        tracemalloc.stop()
        path.write_bytes(clean)


def read_ngrams(path):
    vocabulary, ngrams = load_ngrams(path, None)
    assert all(np.isfinite(column).all() for column in ngrams)
    assert ngrams.bigram_start[len(vocabulary)] == len(ngrams.bigram_word)
    assert ngrams.trigram_start[-1] == len(ngrams.trigram_word)


@pytest.mark.parametrize("pack", [bytes, partial(gzip.compress, mtime=0)])
def test_arpa(tmp_path, pack):
    path = tmp_path / "lm"
    path.write_bytes(pack(ARPA.encode()))
    survive_damage(path, partial(read_ngrams, path))


def test_sphinx_binary_lm(tmp_path):
    text, path = tmp_path / "lm", tmp_path / "lm.bin"
    text.write_text(ARPA)
    model = pocketsphinx.NGramModel(pocketsphinx.Config(), pocketsphinx.LogMath(), str(text))
    model.write(str(path), pocketsphinx.NGramModel.str_to_type("bin"))
    around_the_tables = [*range(19, 60), *range(30 + 3 * 4 * 2**16, path.stat().st_size)]
    survive_damage(path, partial(read_ngrams, path), around_the_tables)


def test_lexicon(tmp_path):
    path = tmp_path / "lexicon"
    path.write_text(LEXICON + "abba 1.0 0.5 1 1 AA_B B_I AA_E #1\n")
    survive_damage(path, partial(load_pronunciations, path))


@pytest.mark.parametrize(
    "write",
    [
        write_sphinx,
        partial(write_sphinx, codebooks=3, stored="8 bits", binary_mdef=True),
        partial(write_sphinx, codebooks=1, stored="4 bits", order=">"),
        write_htk,
        write_kaldi,
        partial(write_kaldi, binary=True),
    ],
)
def test_acoustic_models(tmp_path, write):
    folder = write(tmp_path / "model")

    def read():
        assert (measure_states(read_acoustic_model(folder), "it").divergence >= 0).all()

    for path in sorted(folder.iterdir()):
        survive_damage(path, read)
