import pytest

from misheard.models.meta.model import SYMBOLS_PER_PHONE, phone_times
from misheard.models.record import Phone
from misheard.offline.training.meta_models import MetaTrainer
from tests.models.meta.toy import toy_language


@pytest.mark.parametrize(
    ("trained", "later", "expected"),
    [
        ("s S a: @ 9 E", "S s_B @ ?", ["S", "s", "@", None]),
        ("S SH AA1 sil", "s SH_E aa0 ?", ["S", "SH", "AA", None]),
    ],
)
def test_case_tells_heard_phones_apart_except_in_arpabet(trained, later, expected):
    examples = [(["ab"], [Phone(name) for name in trained.split()])]
    trainer = MetaTrainer(toy_language(), examples)
    trainer.train()
    alphabet, phones = trainer.models().alphabet, [Phone(name) for name in later.split()]
    heard = alphabet.symbols(phones, phone_times(phones)) // SYMBOLS_PER_PHONE
    assert [[*alphabet.names, None][index] for index in heard] == expected
