import shutil
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose

from misheard.models.errors import MisheardError
from misheard.offline.readers.acoustic_model import read_acoustic_model
from misheard.offline.training.language import ENGLISH
from tests.model_files import PHONES, gaussians, weights, write_htk, write_kaldi, write_sphinx


@pytest.mark.parametrize(
    ("write", "codebooks"),
    [
        (write_sphinx, 9),
        (partial(write_sphinx, order=">", binary_mdef=True), 9),
        (partial(write_sphinx, codebooks=3, stored="8 bits", binary_mdef=True), 3),
        (partial(write_sphinx, codebooks=1, stored="8 bits", order=">"), 1),
        (partial(write_sphinx, codebooks=1, stored="4 bits"), 1),
        (write_htk, 9),
        (write_kaldi, 9),
        (partial(write_kaldi, binary=True), 9),
    ],
)
def test_every_format_gives_the_numbers_that_were_written(tmp_path, write, codebooks):
    model = read_acoustic_model(write(tmp_path / "model"))
    means, variances = gaussians(codebooks)
    assert sorted(model) == PHONES
    states = [state for phone in PHONES for state in model[phone]]
    assert len(states) == 9
    for i, state in enumerate(states):
        assert_allclose(state.means, means[i * codebooks // 9], rtol=1e-5)
        assert_allclose(state.variances, variances[i * codebooks // 9], rtol=1e-5)
        assert_allclose(state.weights.T, [weights()[1][i]] * 3, rtol=1e-5)


def test_pocketsphinx_english_shares_gaussians_within_a_phone():
    model = read_acoustic_model(ENGLISH / "en-us")
    first, second, _ = model["AA"]
    assert (len(model), first.means.shape) == (42, (128, 39))
    assert np.array_equal(first.means, second.means)
    assert not np.allclose(first.weights, second.weights)
    assert not np.allclose(first.weights[:, 12], first.weights[:, 13])  # the next stream
    assert_allclose(first.weights.sum(axis=0), 1)


@pytest.mark.parametrize(
    ("folder", "phones", "dimensions", "phone", "place", "weight", "mean", "variance"),
    [
        ("sphinx_am/an4_ci_cont", 34, 39, "AA", 0, 1, -1.069082, 7.816209),
        ("sphinx_am/an4_ci_cont", 34, 39, "AE", 1, 1, -0.0802096, 2.7435),
        ("htk/prosodylab_eng", 41, 39, "B", 0, 1, 0.04896167, 35.87453),
        ("htk/tied_triphones", 41, 25, "SIL", 1, 1, -1.669125, 2.756089),
        ("kaldi_gmm/digits_text", 11, 39, "SIL", 0, 0.0266878, -0.2121751 / 0.016707, 1 / 0.016707),
        ("kaldi_gmm/mfa_binary", 73, 40, "SIL", 0, 1, -0.0457714 / 0.452843, 1 / 0.452843),
    ],
)
def test_real_models(shared, folder, phones, dimensions, phone, place, weight, mean, variance):
    model = read_acoustic_model(shared / "samples" / folder)
    state = model[phone][place]
    assert (len(model), state.means.shape[1]) == (phones, dimensions)
    assert_allclose([values[0, 0] for values in state], [weight, mean, variance], rtol=1e-5)


def test_stress_variants_count_equally(shared):
    first = read_acoustic_model(shared / "samples/htk/prosodylab_eng/hmmdefs")["AA"][0]
    assert_allclose(first.weights[:, 0], [1 / 3] * 3)


def test_htk_escapes_and_aliases(tmp_path):
    folder = write_htk(tmp_path / "model")
    hmmdefs = folder / "hmmdefs"
    hmmdefs.write_text(hmmdefs.read_text().replace("b-aa+aa", r"\303\246"))
    (folder / "tiedlist").write_text("b-sil+aa\nsp b-sil+aa\n")
    model = read_acoustic_model(folder)
    assert set(model) == {"æ", "b", "SIL", "sp"}
    assert np.array_equal(model["sp"][0].means, model["SIL"][0].means)


@pytest.mark.parametrize("write", [write_htk, write_kaldi, write_sphinx])
def test_text_models_as_windows_saves_them(tmp_path, write):
    clean = write(tmp_path / "clean")
    saved = shutil.copytree(clean, tmp_path / "saved")
    for path in saved.iterdir():
        if b"\0" not in (data := path.read_bytes()):
            path.write_bytes(b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n\r\n"))
    np.testing.assert_equal(read_acoustic_model(saved), read_acoustic_model(clean))


@pytest.mark.parametrize(
    ("write", "name", "old", "new", "message"),
    [
        (write_htk, "hmmdefs", b"<VARIANCE>", b"<INVCOVAR>", "line 3: .*full covariances"),
        (write_htk, "hmmdefs", b'"m0"', b'"other"', "~m other is not defined"),
        (write_htk, "hmmdefs", b"<BEGINHMM>", b":\0\0", "binary HTK"),
        (write_kaldi, "final.mdl", b"<DiagGMM>", b"<Nnet3>", "neural model"),
        (write_kaldi, "phones.txt", b"b_B 3\n", b"", "phone 3, which phones.txt"),
        (write_sphinx, "means", b"s3", b"xx", "means: not a Sphinx parameter file"),
        (write_sphinx, "mdef", b" 8 N", b" 80 N", "fewer states than mdef"),
    ],
)
def test_errors_name_the_cause(tmp_path, write, name, old, new, message):
    path = write(tmp_path / "model") / name
    path.write_bytes(path.read_bytes().replace(old, new))
    with pytest.raises(MisheardError, match=message):
        read_acoustic_model(path.parent)


def test_things_that_are_no_model(tmp_path):
    (tmp_path / "empty").touch()
    for path in tmp_path, tmp_path / "empty":
        with pytest.raises(MisheardError, match=r"not a.* acoustic model"):
            read_acoustic_model(path)
