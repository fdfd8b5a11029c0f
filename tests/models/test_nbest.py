import random

import numpy as np
import pytest

from misheard.models.alignment import align
from misheard.models.nbest import align_entries
from misheard.models.text.normalise import tokenise

PIECES = ["a", "A", "ab", "b", "twenty-one", "21", "one", "東京", "<sil>", ",", "\ud800", "😀"]
GAPS = ["", " ", " ", " ", "  ", "\t", "\n", "\u3000"]


@pytest.mark.parametrize("seed", range(5))
def test_a_list_aligns_as_its_entries_do_one_by_one(seed):
    draw = random.Random(seed)

    def text():
        return "".join(draw.choice(GAPS) + draw.choice(PIECES) for _ in range(draw.randint(0, 9)))

    for _ in range(100):
        texts, tokens = [text() for _ in range(draw.randint(1, 6))], tokenise(text())
        expected = align([tokenise(each) for each in texts], [tokens] * len(texts))
        for found, wanted in zip(align_entries(texts, tokens), expected, strict=True):
            np.testing.assert_array_equal(found, wanted)
