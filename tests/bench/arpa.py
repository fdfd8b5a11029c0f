"""Loading an ARPA model, ready to query, beside kenlm's probing table (its quickest to load).

The files are PocketSphinx's English trigram as text. The larger holds it several times over,
each copy with words of its own. Our time includes normalising and merging the words.
"""

import gzip
import math
import shutil

import kenlm
import numpy as np

from misheard.models.language.ngrams import trigram_log_prob
from misheard.models.text.normalise import word_tokens
from misheard.offline.readers.language_model import read_language_model
from misheard.offline.training.language import ENGLISH_LM, load_ngrams
from tests.bench.harness import WORK, Row, speedups

PREFIXES = ["", "zq", "xq", "qz", "qx"]
PHRASES = ["one of the", "next train leaves", "purple of giraffe", "thank you very"]


def rows():
    for copies in 1, len(PREFIXES):
        plain = written(copies)
        job = f"loading ARPA, {plain.stat().st_size / 1e6:.0f} MB"
        yield race(job, plain)
        yield race(f"{job}, gzipped", gzipped(plain))


def race(job, path):
    config = kenlm.Config()
    config.show_progress, config.arpa_complain = False, kenlm.ARPALoadComplain.NONE

    def ours():
        word_tokens.__self__.clear()  # the normaliser's cache, which a real load starts without
        return load_ngrams(path, None)

    def peer():
        return kenlm.Model(str(path), config)

    check(*ours(), peer())
    return Row(job, "kenlm", speedups(ours, peer, repeats=3), "×", 1)


def check(vocabulary, ngrams, model):
    for phrase in PHRASES:
        *_, (theirs, order, _) = model.full_scores(phrase, bos=False, eos=False)
        ours = trigram_log_prob(ngrams, *vocabulary.ids(phrase.split()))
        assert np.allclose(ours, (theirs * math.log(10), order), atol=1e-4)


def written(copies):
    path = WORK / f"english-{copies}.arpa"
    if path.exists():
        return path
    listing = read_language_model(ENGLISH_LM)
    ids = np.arange(len(listing.words))[:, None]
    orders = (ids, listing.unigram_log_prob, listing.unigram_backoff), *listing[3:]
    WORK.mkdir(parents=True, exist_ok=True)
    with path.with_suffix(".part").open("w") as file:
        file.write("\\data\\\n")
        file.writelines(f"ngram {n}={len(o[0]) * copies}\n" for n, o in enumerate(orders, 1))
        for n, (words, log_prob, backoff) in enumerate(orders, 1):
            file.write(f"\n\\{n}-grams:\n")
            order = np.lexsort(words.T[::-1])  # as SRILM writes them
            starts = [f"{p:.6f}\t" for p in (log_prob[order] / math.log(10)).tolist()]
            ends = [f"\t{b:.6f}\n" if b else "\n" for b in (backoff[order] / math.log(10)).tolist()]
            for prefix in PREFIXES[:copies]:
                names = np.array([prefix + word for word in listing.words], object)
                texts = map(" ".join, zip(*names[words[order]].T, strict=True))
                file.writelines(map("".join, zip(starts, texts, ends, strict=True)))
        file.write("\n\\end\\\n")
    return path.with_suffix(".part").rename(path)


def gzipped(plain):
    path = plain.with_suffix(".arpa.gz")
    if not path.exists():
        with plain.open("rb") as text, gzip.open(path.with_suffix(".part"), "wb", 6) as packed:
            shutil.copyfileobj(text, packed)
        path.with_suffix(".part").rename(path)
    return path
