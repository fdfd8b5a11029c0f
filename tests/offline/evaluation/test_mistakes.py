import numpy as np

from misheard.models.record import Record
from misheard.offline.evaluation.labelled import label
from misheard.offline.evaluation.mistakes import MissedWord, confident_mistakes, most_missed_words


def test_mistakes_come_most_confident_first_in_their_sentences():
    labelled = label(
        [
            Record("a", text="the hat sat", reference="the cat sat"),
            Record("b", text="", reference="cat"),
            Record("c", text=", My Hat , ran of", reference="oh my cat ran off"),
        ]
    )
    found = confident_mistakes(labelled, np.array([1, 0.7, 1, 1, 0.9, 1, 0.2]), threshold=0.5)
    assert [(m.id, m.before, m.word, m.after, m.reference) for m in found] == [
        ("c", ", My", "Hat", ", ran of", "oh my cat ran off"),
        ("a", "the", "hat", "sat", "the cat sat"),
    ]
    assert most_missed_words(labelled)[0] == MissedWord("cat", 3, 3, [("hat", 2)])


def test_only_the_neighbourhood_of_a_long_record_is_shown():
    heard = ["la"] * 50 + ["do", "re", "me", "fa", "so"] + ["ti"] * 50
    said = " ".join(heard).replace("me", "mi") + " unheard" * 30
    labelled = label([Record("long", text=" ".join(heard), reference=said)])
    (mistake,) = confident_mistakes(labelled, np.ones(len(heard)), threshold=0.5)
    assert mistake.before == "la " * 6 + "do re"
    assert mistake.reference == f"{mistake.before} mi {mistake.after}"
