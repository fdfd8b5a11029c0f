import random

import pytest

from misheard.models.alignment import align
from tests.sclite import sclite_edits


def edits(references, hypotheses):
    """Our alignments as strings of C, S, I and D."""
    alignment = align(references, hypotheses)
    outcomes, gaps = iter(alignment.token_outcome), iter(alignment.gap_deletions)
    strings = [
        "".join("D" * next(gaps) + "CSI"[next(outcomes)] for _ in tokens) + "D" * next(gaps)
        for tokens in hypotheses
    ]
    assert alignment.reference_correct.tolist() == [e == "C" for e in "".join(strings) if e != "I"]
    return strings


def random_sentences(rng, count, longest, words):
    return [rng.choices(range(words), k=rng.randint(0, longest)) for _ in range(count)]


@pytest.mark.parametrize(
    ("count", "longest", "words"), [(1500, 7, 3), (300, 70, 2), (300, 70, 12), (6, 800, 9)]
)
def test_every_label_equals_sclites(tmp_path, count, longest, words):
    rng = random.Random(longest + words)
    references, hypotheses = (random_sentences(rng, count, longest, words) for _ in range(2))
    assert edits(references, hypotheses) == sclite_edits(tmp_path, references, hypotheses)


def test_lengths_at_the_edges_of_blocks_and_strips(tmp_path):
    rng = random.Random(1)
    sizes = [(r, h) for r in (0, 255, 256, 257, 512) for h in (0, 20, 21, 22, 42, 252)]
    references = [rng.choices("abcde", k=size) for size, _ in sizes]
    hypotheses = [rng.choices("abcde", k=size) for _, size in sizes]
    assert edits(references, hypotheses) == sclite_edits(tmp_path, references, hypotheses)


def test_an_hour_in_one_record():
    spoken = list(range(10_000))
    unrelated = list(range(10_000, 19_000))
    assert edits([spoken] * 3, [spoken[:5000], spoken[5000:], unrelated]) == [
        "C" * 5000 + "D" * 5000,
        "D" * 5000 + "C" * 5000,
        "D" * 1000 + "S" * 9000,
    ]


def test_no_pairs():
    assert edits([], []) == []


def test_sides_must_pair_up():
    with pytest.raises(ValueError, match="1 references for 0"):
        align([["a"]], [])


def damaged(rng, tokens, words):
    """A copy with scattered errors, and whole stretches lost or invented."""
    copy = list(tokens)
    for longest in [2] * rng.choice([0, 20, 300]) + [500] * rng.randint(0, 2):
        at = rng.randint(0, len(copy))
        invented = rng.choices(range(words), k=rng.randint(0, longest) * rng.randint(0, 1))
        copy[at : at + rng.randint(0, longest)] = invented
    return copy


@pytest.mark.parametrize("words", [2, 30, 2000])
def test_the_band_around_long_similar_pairs_loses_nothing(tmp_path, words):
    rng = random.Random(words)
    spoken = random_sentences(rng, 10, 1300, words)
    references, hypotheses = ([damaged(rng, each, words) for each in spoken] for _ in range(2))
    assert edits(references, hypotheses) == sclite_edits(tmp_path, references, hypotheses)
