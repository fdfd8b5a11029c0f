import numpy as np

from misheard.models.record import Record
from misheard.offline.evaluation.labelled import label
from misheard.offline.evaluation.mistakes import (
    LISTED,
    Excerpt,
    MissedWord,
    confident_mistakes,
    missed_words,
)


def test_mistakes_come_most_confident_first_in_their_sentences():
    labelled = label(
        [
            Record("a", text="the hat sat", reference="the cat sat"),
            Record("b", text="", reference="cat"),
            Record("c", text=", My Hat , ran of", reference="oh my cat ran off"),
            Record("d", text="go on hat", reference="go"),
        ]
    )
    confidence = np.array([1, 0.7, 1, 1, 0.9, 1, 0.2, 1, 0.6, 0.6])
    found = confident_mistakes(labelled, confidence, threshold=0.5)
    assert [(m.id, m.heard, m.said) for m in found] == [
        ("c", Excerpt(", My", "Hat", ", ran of"), Excerpt("oh my", "cat", "ran off")),
        ("a", Excerpt("the", "hat", "sat"), Excerpt("the", "cat", "sat")),
        ("d", Excerpt("go", "on", "hat"), Excerpt("go", "", "")),
    ]
    assert missed_words(labelled).most_often[0] == MissedWord("cat", 3, 3, [("hat", 2)])


def test_only_the_neighbourhood_of_a_long_record_is_shown():
    heard = ["la"] * 50 + ["do", "re", "me", "fa", "so"] + ["ti"] * 50
    said = " ".join(heard).replace("me", "mi") + " unheard" * 30
    labelled = label([Record("long", text=" ".join(heard), reference=said)])
    (mistake,) = confident_mistakes(labelled, np.ones(len(heard)), threshold=0.5)
    assert mistake.heard.before == "la " * 6 + "do re"
    assert mistake.said == Excerpt(mistake.heard.before, "mi", mistake.heard.after)


def test_a_rare_word_that_always_fails_is_not_hidden_by_common_ones():
    common = [f"word{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"[: LISTED + 1]]
    pairs = [(heard, word) for word in common for heard in [word] * 9 + ["no"] * 3]
    pairs += [("leads", "leeds")] * 2 + [("no", "once")]
    found = missed_words(label([Record(text=heard, reference=said) for heard, said in pairs]))
    assert [word.word for word in found.most_often] == common[:LISTED]
    assert found.usually == [MissedWord("leeds", 2, 2, [("leads", 2)])]
