import pytest

from misheard.offline.corpus.sentences import read_sentences
from tests.offline.corpus.builders import as_windows_saves


@pytest.mark.parametrize(
    "text",
    [
        "Lamp on!\n\nRoom 2",
        "19-198-0001 LAMP ON\n19-198-0002 ROOM TWO",
        "utt1\tlamp on\nutt2\troom two",
        "1. Lamp on\n2. Room 2",
        "<s> lamp on </s> (a)\nroom two (b)",
        "f A ann 0 1 lamp on\nf A ann 1 2 room two",
        "Prompts;\nid;text\n1;Lamp on\n2;Room 2",
    ],
)
def test_ids_are_not_words(write, text):
    for data in text.encode(), *as_windows_saves(text):
        assert read_sentences(write("a.txt", data)) == [["lamp", "on"], ["room", "two"]]


@pytest.mark.parametrize(
    "text", ["2 tickets\n3 tickets", "2-1\n2-2 3", "2nd floor", "2nd a\n2nd b"]
)
def test_words_are_not_ids(write, text):
    assert read_sentences(write("a.txt", text))[0][0] in ("two", "second")
