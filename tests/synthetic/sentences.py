"""What the synthetic speakers say: the timetable grammar's commands, and speech outside it."""

import re

from misheard.offline.demo.files import GRAMMAR

_RULE = re.compile(r"<(\w+)> = ([^;]+);")
_SYMBOL = re.compile(r"<\w+>|[\w']+|[()\[\]|]")

# Talk that a ticket machine overhears. The two halves share no content word, so that a bundle
# trained on one is tested on sentences that it cannot have learned.
_TRAINING_CHATTER = """
<chatter> = <who> <did> <what> [<where>] | <ask> <do> <what> [<where>] | <remark>;
<who> = my sister | the plumber | our neighbour | his teacher | somebody | the children | we;
<did> = painted | dropped | borrowed | forgot | washed | ordered | is looking for | never liked;
<ask> = could you | please | i want to | do not | when will you | i would like to | why did she;
<do> = open | bring | clean | sell | fix | measure | throw away | switch off;
<what> = the kitchen window | a yellow umbrella | those old letters | some fresh bread | the radio
    | a box of candles | my reading glasses | her new bicycle | two cups of coffee | the blue sofa;
<where> = in the garden | after dinner | last winter | for the party | behind the garage | again;
<remark> = it looks like rain this weekend | hello can anybody hear me | that was a very long film
    | turn the music down a little | what is the capital of peru | set a timer for the rice
    | thank you very much | i have no idea what you mean | wait a moment | good night everyone;
"""
_TEST_CHATTER = """
<chatter> = <who> <did> <what> [<where>] | <ask> <do> <what> [<where>] | <remark>;
<who> = your uncle | a young doctor | the manager | her husband | nobody | both students | they;
<did> = bought | hid | described | carried | lost | photographed | has been using | always wanted;
<ask> = will he | let us | i need to | can i | how do i | i have to | remember to;
<do> = find | wrap | move | return | check | paint over | pick up | put down;
<what> = the wooden ladder | an empty suitcase | these green apples | a heavy blanket | the piano
    | a bottle of milk | his silver watch | our spare keys | five paper plates | the front door;
<where> = at the office | during lunch | every summer | near the river | under the stairs | twice;
<remark> = the soup needs more salt and pepper | who won the football match yesterday
    | call my mother on her mobile | dim the lights in the bedroom | tell me a joke about cats
    | sorry i was talking to someone else | how tall is the highest mountain;
"""


class Grammar:
    """Draws sentences from JSGF rules made of words, references, groups and options."""

    def __init__(self, rules):
        self.rules = {
            name: _choices(iter(_SYMBOL.findall(body))) for name, body in _RULE.findall(rules)
        }

    def draw(self, rule, rng):
        return " ".join(self._expand(self.rules[rule], rng))

    def _expand(self, choices, rng):
        for item in choices[rng.integers(len(choices))]:
            if isinstance(item, list):
                yield from self._expand(item, rng)
            elif item.startswith("<"):
                yield from self._expand(self.rules[item[1:-1]], rng)
            else:
                yield item

    def words(self, rule):
        """The words of a rule that is a plain list."""
        return [word for (word,) in self.rules[rule]]


def _choices(symbols):
    """Alternatives up to the closing bracket, each a list of words, references and alternatives."""
    choices = [[]]
    for symbol in symbols:
        if symbol in ")]":
            break
        if symbol == "|":
            choices.append([])
        elif symbol in "([":
            choices[-1].append(_choices(symbols) + [[]] * (symbol == "["))
        else:
            choices[-1].append(symbol)
    return choices


TIMETABLE = Grammar(GRAMMAR.read_text())
TRAINING_CHATTER = Grammar(_TRAINING_CHATTER)
TEST_CHATTER = Grammar(_TEST_CHATTER)
VOCABULARY = sorted(
    {
        s
        for _, body in _RULE.findall(GRAMMAR.read_text())
        for s in _SYMBOL.findall(body)
        if s.isalpha()
    }
)

# Stations that the grammar lacks, for commands that are wrong in one word.
TRAINING_STATIONS = (
    *("bristol", "york", "durham", "swindon", "preston"),
    *("exeter", "luton", "derby", "dundee", "woking"),
)
TEST_STATIONS = (
    *("norwich", "cardiff", "sheffield", "plymouth", "lincoln"),
    *("aberdeen", "watford", "dorking", "stirling", "ipswich"),
)


def command(rng):
    """An everyday command: mostly about the big cities."""
    return _command(rng, town_share=0.25)


def harder_command(rng):
    """A short command about small towns, whose names are rare and sound alike."""
    while True:
        sentence = _command(rng, town_share=1)
        words = sentence.split()
        if sum(word in TIMETABLE.words("town") for word in words) >= len(words) / 4:
            return sentence


def near_command(rng, stations):
    """A command but for one station, which the grammar lacks."""
    words = command(rng).split()
    words[rng.choice(_station_places(words))] = rng.choice(stations)
    return " ".join(words)


def _command(rng, town_share):
    words = TIMETABLE.draw("command", rng).split()
    for place in _station_places(words):
        words[place] = TIMETABLE.draw("town" if rng.random() < town_share else "city", rng)
    return " ".join(words)


def _station_places(words):
    stations = TIMETABLE.words("city") + TIMETABLE.words("town")
    return [place for place, word in enumerate(words) if word in stations]
