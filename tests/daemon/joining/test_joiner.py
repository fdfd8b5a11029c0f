"""Seeded properties of the joining state machine, and its rules one by one."""

import itertools
import random
from collections import Counter

import pytest
from msgspec.structs import replace

from misheard.daemon.joining import join_records
from misheard.daemon.joining.habits import PATIENCE, Habits
from misheard.daemon.joining.joiner import IDLE_SECONDS, Joiner, Key, Piece
from misheard.models.errors import Reason, RecordError
from misheard.models.record import Alternative, Part, Phone, Record, Word
from misheard.offline.replay import Style, schedule
from tests.daemon.traffic import random_utterance

SEEDS = range(60)
STYLES = {
    "parts": Style(),
    "chunks": Style(streaming=True),
    "timeline": Style(streaming=True, timeline=True),
}
T = (Phone("T", 0.1, 0.2),)
UW = (Phone("UW", 0.3, 0.4),)
NBEST = (Alternative("two"),)


class Caller:
    """Keeps the joiner's contract: holds unreleased records, and holds back late parts."""

    def __init__(self, usable=frozenset(Part), declared=None, **limits):
        self.habits = Habits(lambda _: usable, declared or {}, {})
        self.limits = limits
        self.joiner = Joiner(0.3, self.habits, **limits)
        self.tickets = itertools.count()
        self.held = {}
        self.joined = {}
        self.events = Counter()

    def add(self, record, now=0.0, *, sealed=False):
        if record.id in self.joined:
            return False
        ticket = next(self.tickets)
        newest = self._give(ticket, record, now, sealed)
        self.held[ticket] = record
        self._drain()
        return newest

    def expire(self, now):
        self.joiner.expire(now)
        self._drain()

    def restart(self):
        self.joiner = Joiner(0.3, self.habits, **self.limits)
        for ticket, record in self.held.items():
            self._give(ticket, record, 0.0, False)
        self._drain()

    def _give(self, ticket, record, now, sealed):
        stream, piece = ("ivr", record.stream or "call"), Piece(ticket, 100, sealed)
        if record.id is None:
            return self.joiner.extend(stream, record, piece, now)
        return self.joiner.add(Key(*stream, record.id), record, piece, now)

    def _drain(self):
        outcome = self.joiner.drain()
        for key, record, _ in outcome.joined:
            assert key.id not in self.joined
            self.joined[key.id] = record
        for ticket in outcome.released:
            del self.held[ticket]
        self.events.update(("late", part) for _, part in outcome.late)
        self.events.update(("orphan", part) for _, part in outcome.orphans)
        self.events.update(("evicted", key.id) for key in outcome.evicted)


def traffic(seed, style):
    """Utterances of three streams, and their messages: disordered, and some repeated."""
    rng = random.Random(seed)
    whole = {f"u{n}": random_utterance(rng, f"u{n}", f"call{n % 3}") for n in range(12)}
    events = schedule(whole.values(), STYLES[style])
    sent = [replace(event.record, stream=event.stream) for event in events]
    if style == "timeline":  # each kind of message keeps its order, but any may run ahead
        lanes = {}
        for record in sent:
            lanes.setdefault((record.stream, record.parts), []).append(record)
        turns = rng.sample([lane for lane, held in lanes.items() for _ in held], len(sent))
        sent = [lanes[lane].pop(0) for lane in turns]
        return rng, whole, [record for record in sent for _ in range(rng.choice((1, 1, 2)))]
    sent += rng.sample(sent, len(sent) // 3)
    return rng, whole, rng.sample(sent, len(sent))


def without_offsets(records):
    return {record.id: replace(record, offset=0.0) for record in records}


@pytest.mark.parametrize("style", STYLES)
def test_any_order_repeats_and_restarts_give_the_whole_record_once(style):
    for seed in SEEDS:
        rng, whole, sent = traffic(seed, style)
        caller = Caller()
        for record in sent:
            caller.add(record)
            if rng.random() < 0.05:
                caller.restart()
        assert without_offsets(caller.joined.values()) == whole, seed
        assert len(caller.joiner) == 0
        caller.expire(IDLE_SECONDS)
        assert caller.held == {}


@pytest.mark.parametrize("style", STYLES)
def test_files_join_the_same_way(style):
    for seed in SEEDS:
        _, whole, sent = traffic(seed, style)
        assert without_offsets(join_records(sent)) == whole, seed


@pytest.mark.parametrize("style", STYLES)
def test_with_losses_each_part_is_whole_or_absent_and_nothing_is_left(style):
    for seed in SEEDS:
        rng, whole, sent = traffic(seed, style)
        caller = Caller(max_open=rng.choice((3, 100)))
        kept = [record for record in sent if rng.random() < 0.9]
        now = 0.0
        for record in kept:
            now += rng.expovariate(100)
            caller.add(record, now)
            caller.expire(now)
        caller.expire(now + IDLE_SECONDS)
        with_words = {record.id for record in kept if record.final and record.words is not None}
        assert set(caller.joined) == with_words, seed
        for name, record in caller.joined.items():
            assert record.words == whole[name].words
            assert record.nbest in (None, whole[name].nbest)
            assert record.phones in (None, whole[name].phones), (seed, name)
        assert caller.held == {}
        assert caller.joiner._bytes == 0


def test_words_wait_until_the_deadline_and_no_longer():
    caller = Caller()
    caller.add(Record(id="a", text="two"), now=1.0)
    caller.add(Record(id="a", nbest=NBEST), now=1.2)
    caller.expire(1.29)
    assert (caller.joined, caller.joiner.next_deadline) == ({}, 1.3)
    caller.expire(1.3)
    assert caller.joined["a"].parts == (Part.WORDS, Part.NBEST)


def test_an_empty_part_has_been_sent():
    caller = Caller()
    caller.add(Record(id="a", words=(), nbest=(), phones=()))
    assert caller.joined["a"].parts == tuple(Part)


@pytest.mark.parametrize(
    "caller",
    [
        Caller(usable={Part.WORDS, Part.NBEST}),
        Caller(declared={"ivr": {Part.WORDS, Part.NBEST}}),
        Caller(declared={None: {Part.WORDS, Part.NBEST}}),
    ],
)
def test_only_parts_that_are_usable_and_declared_are_awaited(caller):
    caller.add(Record(id="a", text="two"))
    assert "a" not in caller.joined
    caller.add(Record(id="a", nbest=NBEST))
    assert "a" in caller.joined


def test_a_source_is_taken_to_send_a_part_until_twenty_lack_it_and_again_once_it_shows_up():
    caller = Caller()
    for number in range(PATIENCE):
        caller.add(Record(id=f"u{number}", text="two"), now=number)
        assert len(caller.joined) == number
        if number == PATIENCE - 1:
            caller.add(Record(id="behind", text="two"), now=number + 0.2)
        caller.expire(number + 0.31)
    assert "behind" in caller.joined
    caller.add(Record(id="prompt", text="two"), now=30)
    assert "prompt" in caller.joined
    caller.add(Record(id="other", phones=T), now=30)
    caller.add(Record(id="patient", text="two"), now=30)
    assert "patient" not in caller.joined


def test_words_with_an_id_of_ours_wait_only_for_a_timeline():
    caller = Caller()
    caller.add(Record(id="untimed", text="two"), sealed=True)
    caller.add(Record(id="timed", words=(Word("two", 0.0, 0.5),)), sealed=True)
    assert list(caller.joined) == ["untimed"]
    caller.add(Record(phones=T, until=0.5))
    assert caller.joined["timed"].phones == T


def test_timeline_phones_take_the_words_offset():
    caller = Caller(usable={Part.WORDS, Part.PHONES})
    caller.add(Record(phones=(Phone("S", 99.0, 99.5), Phone("T", 100.1, 100.2)), until=101))
    caller.add(Record(id="a", offset=100.0, duration=1.0, text="two"))
    assert caller.joined["a"].phones == T


def test_a_timeline_whose_clock_starts_again_forgets_the_old_call():
    caller = Caller(usable={Part.WORDS, Part.PHONES})
    caller.add(Record(phones=UW, seq=0, until=1))
    caller.add(Record(phones=(), seq=1, until=2))
    caller.add(Record(phones=T, seq=0, until=1))
    caller.add(Record(id="a", duration=1.0, text="two"))
    assert caller.joined["a"].phones == T


def test_timeline_phones_after_the_deadline_are_counted():
    caller = Caller()
    caller.add(Record(phones=T, seq=0, until=0.2))
    caller.add(Record(id="a", duration=1.0, text="two"))
    caller.expire(1.0)
    caller.add(Record(phones=UW, seq=1, until=1.0))
    assert caller.joined["a"].phones is None
    assert caller.events == {("late", Part.PHONES): 1}


def test_only_the_newest_partial_words_deserve_an_answer():
    caller = Caller()
    partials = [Record(id="a", final=False, seq=seq, text="two") for seq in (0, 2, 1, 2, 3)]
    assert [caller.add(partial) for partial in partials] == [True, True, False, False, True]
    caller.add(Record(id="a", text="two"))
    assert not caller.add(Record(id="a", final=False, seq=4, text="to"))


@pytest.mark.parametrize(
    ("first", "second", "reason"),
    [
        ({"text": "two"}, {"text": "to", "nbest": NBEST}, Reason.CONFLICT),
        ({"phones": T}, {"phones": UW}, Reason.CONFLICT),
        ({"phones": T, "seq": 0, "final": False}, {"phones": UW, "seq": 0}, Reason.CONFLICT),
        ({"phones": T, "seq": 1}, {"phones": UW, "seq": 2, "final": False}, Reason.CONFLICT),
        ({"phones": T, "seq": 2, "final": False}, {"phones": UW, "seq": 1}, Reason.CONFLICT),
        ({"text": "two"}, {"phones": T, "final": False}, Reason.INVALID),
        ({"text": "two"}, {"phones": T, "seq": 10**6}, Reason.TOO_LARGE),
    ],
)
def test_a_refused_record_changes_nothing(first, second, reason):
    callers = Caller(), Caller()
    for caller in callers:
        caller.add(Record(id="a", **first))
    with pytest.raises(RecordError) as refusal:
        callers[0].add(Record(id="a", **second))
    assert refusal.value.reason is reason
    for caller in callers:
        caller.add(Record(id="a", text="two"))
        caller.expire(1.0)
    assert callers[0].joined == callers[1].joined


def test_parts_that_never_get_words_are_counted():
    caller = Caller()
    caller.add(Record(id="a", nbest=NBEST))
    caller.add(Record(id="b", final=False, text="two"))
    caller.add(Record(phones=T))
    caller.expire(IDLE_SECONDS)
    assert caller.events == {("orphan", Part.NBEST): 1, ("orphan", Part.PHONES): 1}


def test_at_the_limit_words_are_answered_early_and_the_oldest_wordless_parts_go():
    caller = Caller(max_open=2)
    for name in "abc":
        caller.add(Record(id=name, text="two"))
    assert list(caller.joined) == ["a"]
    for name in "xyz":
        caller.add(Record(id=name, nbest=NBEST))
    assert [name for kind, name in caller.events if kind == "evicted"] == ["x", "y"]


def test_files_keep_references_and_records_with_no_id_and_name_a_conflict():
    records = [
        Record(id="a", reference="to", speaker="ann"),
        Record(text="yes"),
        Record(text="yes"),
        Record(id="a", text="two"),
        Record(id="a", reference="two"),
        Record(id="b", nbest=NBEST),
    ]
    assert list(join_records(records)) == [
        Record(id="a", text="two", reference="two", speaker="ann"),
        *records[1:3],
        records[5],
    ]
    with pytest.raises(RecordError, match="id 'a': this id already has different final words"):
        list(join_records([*records, Record(id="a", text="too")]))
