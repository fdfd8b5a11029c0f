import bz2
import gzip
import math

import numpy as np
import pocketsphinx
import pytest

from misheard.models.errors import MisheardError
from misheard.offline.readers import arpa
from misheard.offline.readers.language_model import read_language_model
from misheard.offline.training.language import ENGLISH
from tests.model_files import ARPA


def listed(path):
    """{n-gram: (log10 probability, log10 back-off)}"""
    listing = read_language_model(path)
    ids = np.arange(len(listing.words))[:, None]
    unigrams = ids, listing.unigram_log_prob, listing.unigram_backoff
    return {
        " ".join(listing.words[word] for word in words): (p / math.log(10), b / math.log(10))
        for entries in (unigrams, listing.bigrams, listing.trigrams)
        for words, p, b in zip(*(column.tolist() for column in entries), strict=True)
    }


def listed_in(tmp_path, data):
    (tmp_path / "lm").write_bytes(data if isinstance(data, bytes) else data.encode())
    return listed(tmp_path / "lm")


def test_arpa(tmp_path):
    found = listed_in(tmp_path, ARPA)
    assert len(found) == 11
    assert found["baa"] == pytest.approx((-0.4, -0.25))
    assert found["baa bob"] == pytest.approx((-0.9, 0))
    assert found["<s> baa"] == pytest.approx((-0.3, -0.0625))
    assert found["baa ab </s>"] == pytest.approx((-0.01, 0))


@pytest.mark.parametrize(
    "saved",
    [
        gzip.compress(ARPA.encode(), mtime=0),
        bz2.compress(ARPA.encode()),
        "\ufeff" + ARPA.replace("\n", " \r\n\r\n"),
        ARPA.replace("\t", "   ").replace("\n", "\n  ").strip(),
        "The file has a \\data\\ line, then\n\\1-grams:\np word\n\n" + ARPA,
        ARPA.replace("ngram 2=4", "ngram  2=   99999999999999999999"),
        ARPA.replace("\\end\\", "\\4-grams:\n-1 <s> baa ab </s>\n\\end\\"),
    ],
    ids=["gzip", "bzip2", "Windows", "spaces", "preamble", "wrong count", "4-grams"],
)
def test_other_ways_to_save_it(tmp_path, saved):
    assert listed_in(tmp_path, saved) == listed_in(tmp_path, ARPA)


def test_blocks_may_end_anywhere(tmp_path, monkeypatch):
    whole = listed_in(tmp_path, ARPA)
    for size in range(1, 40):
        monkeypatch.setattr(arpa, "_BLOCK_BYTES", size)
        assert listed_in(tmp_path, ARPA) == whole
        with pytest.raises(MisheardError, match="line 21:"):
            listed_in(tmp_path, ARPA.replace("-0.01\t", "x\t"))


@pytest.mark.parametrize(
    "number", ["-1", "+.5", "-2.", "-1.25e-05", "1E1", "-0.123456789012345678901", "-inf", "-1e999"]
)
def test_numbers_are_read_as_python_reads_them(tmp_path, number):
    found = listed_in(tmp_path, ARPA.replace("-0.75", number).replace("-0.25", number))
    assert found["baa ab"][1] == found["baa"][1] == pytest.approx(max(float(number), -99))


def test_words_may_look_like_numbers_or_hold_other_spaces(tmp_path):
    found = listed_in(tmp_path, ARPA.replace("bob", "-1.5").replace("baa", "東\u3000京"))
    assert found["東\u3000京 -1.5"] == pytest.approx((-0.9, 0))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", r"not an ARPA language model, as it has no \\data"),
        (ARPA[:-40], "line 20: expected a 3-gram"),
        (ARPA.replace("\\end\\", ""), "cut short"),
        (ARPA.replace("baa bob", "baa eve"), "line 16: a word is missing from the 1-grams"),
        (ARPA.replace("-0.9", "nan"), "line 16: expected a 2-gram"),
        (ARPA.replace("-0.9", "-0,9"), "line 16: expected a 2-gram"),
        (ARPA.replace("-1.5", "nan"), "line 11: expected a 1-gram"),
        (ARPA.replace("\\2-", "\\3-"), r"line 13: expected \\2-grams"),
        (ARPA.replace("bob", "é").encode("latin-1"), "line 11: the word is not UTF-8"),
        (gzip.compress(ARPA.encode())[:-20], "cannot be unpacked"),
        (gzip.compress(bytes(1 << 22)), "too long"),
        (b"mmap lm http", "KenLM binary"),
    ],
    ids=range(12),
)
def test_errors_name_the_cause(tmp_path, data, message):
    with pytest.raises(MisheardError, match=message):
        listed_in(tmp_path, data)


@pytest.mark.parametrize(
    ("name", "count", "ngram", "values"),
    [
        ("cmuclmtk_100.lm.gz", 400 + 1082 + 1307, "'s going", (-0.5172, 0.35)),
        ("irstlm_phone_bigram.arpa.gz", 1009, "<s> sil", (-0.0139514, 0)),  # its header says 1010
        ("kaldi_missing_backoffs.arpa", 4 + 1 + 2, "a b </s>", (-0.2394, 0)),
        ("kaldi_spaces_3gram.arpa", 100 + 246 + 282, "<s> oh", (-1.43144, -0.112377)),
        ("kenlm_toy0.arpa", 5 + 7 + 7, "b a a", (-0.33741078, 0)),
        ("quicklm_turtle.lm", 91 + 212 + 177, "<s> ARE", (-1.9912, -0.0969)),
        ("srilm_digits_unigram.arpa", 12, "five", (-1.28864, 0)),
        ("srilm_style_3gram.arpa", 1799 + 13154 + 20310, "<s> chapter two", (-1.02069, 0)),
    ],
)
def test_real_arpa_files(shared, name, count, ngram, values):
    found = listed(shared / "samples/arpa" / name)
    assert len(found) == count
    assert found[ngram] == pytest.approx(values)


@pytest.mark.parametrize(
    ("binary", "text"),
    [("100.lm.bin", "cmuclmtk_100.lm.gz"), ("turtle.lm.bin", "quicklm_turtle.lm")],
)
def test_real_sphinx_binaries_equal_their_text(shared, binary, text):
    found, expected = (
        {ngram.lower(): values for ngram, values in listed(shared / "samples" / name).items()}
        for name in (f"sphinx_lm/{binary}", f"arpa/{text}")
    )
    assert found.keys() == expected.keys()
    np.testing.assert_allclose([found[n] for n in expected], list(expected.values()), atol=1e-3)


def test_sphinx_binary_agrees_with_pocketsphinx():
    path = ENGLISH / "en-us-phone.lm.bin"
    model = pocketsphinx.NGramModel(pocketsphinx.Config(), pocketsphinx.LogMath(), str(path))
    found = listed(path)
    theirs = [model.prob(ngram.split()[::-1]) * math.log10(1.0001) for ngram in found]
    assert len(found) > 20_000
    np.testing.assert_allclose([p for p, _ in found.values()], theirs, atol=1e-3)
