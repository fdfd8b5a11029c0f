import pytest

from misheard.models.errors import MisheardError
from misheard.offline.readers.lexicon import read_lexicon


def entries(path):
    return [f"{word}: {' '.join(phones)}" for word, phones in read_lexicon(path)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (";;; note\nread R EH1 D # past\nread(2) R IY1 D", ["read: R EH D", "read: R IY D"]),
        ("\ufeffread\tr eh d\r\n\r\n \r\nred r eh d\r\n", ["read: R EH D", "red: R EH D"]),
        ("a 1 ah_S\nat 0.5 ae_B t_E #1\n!SIL 1.0 sil", ["a: AH", "at: AE T", "!SIL: SIL"]),
        ("at 1.0 0.2 1.3 0.9 ae t\nit\t1e-2\tih t\nto\tt uw", ["at: AE T", "it: IH T", "to: T UW"]),
        ("eux\t2\nun\t1 n\nchasse\tS a s", ["eux: 2", "un: 1 n", "chasse: S a s"]),
        ("ma m a1\nmá m a2\nyi #i", ["ma: m a1", "má: m a2", "yi: #i"]),
        ("new\xa0york n uw", ["new\xa0york: N UW"]),
    ],
)
def test_layouts(tmp_path, text, expected):
    (tmp_path / "lexicon").write_bytes(text.encode())
    assert entries(tmp_path / "lexicon") == expected


@pytest.mark.parametrize(
    ("name", "count", "among"),
    [
        ("cmudict_head.dict", 500, ["'bout: B AW T", "aalborg: AO L B AO R G", "a: EY"]),
        ("turtle.dic", 110, ["a: AH", "a: EY", "backward: B AE K W ER T"]),
        ("kaldi_lexicon.txt", 14, ["!SIL: SIL", "one: HH W AH N", "one: W AH N"]),
        ("kaldi_lexiconp.txt", 14, ["<UNK>: spn", "eight: EY T"]),
        ("mfa_english_reduced.dict", 344, ["'d: ɪ d", "'ll: ə ɫ", "'s: z"]),
        ("mfa_mixed_columns.txt", 88, ["this: DH IH S", "i’m: AY M IH", "corpus: K AO R P AH S"]),
    ],
)
def test_real_lexicons(shared, name, count, among):
    found = entries(shared / "samples/lexicon" / name)
    assert len(found) == count
    assert set(among) <= set(found)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (b"on,AA N\noff,AO F", "not as CSV"),
        (b'"on"\t"AA N"', "not as CSV"),
        (b"on AA N 0.5", "0.5 is no phone"),
        (b"a AH\n\nthe\n", "line 3: expected a word and 1 to 100 phones"),
        (b"a" + b" AH" * 101, "line 1: expected"),
        ("a AH\ndéjà D EY".encode("latin-1"), "line 2: not UTF-8"),
        (b"".join(b"w p%d\n" % n for n in range(1001)), "not a lexicon"),
    ],
    ids=range(8),
)
def test_errors_name_the_cause(tmp_path, data, message):
    (tmp_path / "lexicon").write_bytes(data)
    with pytest.raises(MisheardError, match=message):
        read_lexicon(tmp_path / "lexicon")
