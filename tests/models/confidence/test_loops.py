import random

import pytest

from misheard.models.confidence.tokens import Tokens
from misheard.models.language.vocabulary import MARKERS, Vocabulary
from misheard.models.record import Record


def found(*sentences):
    records = [Record(text=" ".join(words)) for words in sentences]
    return Tokens(records, Vocabulary(list(MARKERS))).in_loop.tolist()


def plainly(words):
    looped = [False] * (len(words) + 1)
    for period in range(1, 33):
        size = max(3 * period, 16)
        for start in range(period, len(words) - size + 1):
            if words[start : start + size] == words[start - period : start - period + size]:
                looped[start : start + size] = [True] * size
    return looped


@pytest.mark.parametrize("seed", range(20))
def test_loops_are_those_of_trying_every_stretch(seed):
    draw = random.Random(seed)
    first, second = (
        [w for _ in range(3) for w in draw.choices("ab", k=draw.randint(1, 9)) * draw.randint(1, 8)]
        for _ in range(2)
    )
    assert found(first, second) == plainly(first) + plainly(second)


def test_what_people_repeat_is_no_loop():
    assert not any(found(["zero"] * 12, ["thank", "you"] * 4, *[["yes"]] * 40))
