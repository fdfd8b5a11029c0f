import pytest

from misheard.models.language.phones import canonical_phone, canonical_phone_set


@pytest.mark.parametrize(
    ("name", "canonical"),
    [
        ("AH0", "AH"),
        ("ah1_B", "AH"),
        ("zh", "ZH"),
        ("s_S", "S"),
        ("sil_E", "SIL"),
        ("<sil>", "SIL"),
        ("+NSN+", "+NSN+"),
        ("a1", "a1"),
        ("tʃ_I", "tʃ"),
        ("2", "2"),
    ],
)
def test_canonical_phone(name, canonical):
    assert canonical_phone(name) == canonical
    assert canonical_phone(canonical) == canonical


def test_only_arpabet_sets_lose_their_case():
    assert canonical_phone_set(["s", "S", "ah0"]) == {"s": "S", "S": "S", "ah0": "AH"}
    sampa = canonical_phone_set(["s", "S_B", "@", "E", "sil"])
    assert sampa == {"s": "s", "S_B": "S", "@": "@", "E": "E", "sil": "SIL"}
