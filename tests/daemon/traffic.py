"""Traffic for the daemon's tests and benchmarks."""

import itertools

import msgspec
from msgspec.structs import replace

from misheard.daemon import topics
from misheard.daemon.messages import Message
from misheard.models.record import Alternative, Phone, Record, Word
from misheard.offline.replay import Style, schedule

_WORDS = ("one", "two", "train", "to", "london", "please", "at", "nine")
_PHONES = ("SIL", "T", "UW", "N", "AY", "L")


def random_utterance(rng, name, stream="call"):
    """A whole record with all three parts, of up to two seconds."""
    count = rng.randrange(5)
    words = tuple(
        Word(rng.choice(_WORDS), round(0.4 * n, 2), round(0.4 * n + 0.3, 2), rng.random())
        for n in range(count)
    )
    edges = sorted(rng.sample(range(40 * count + 31), rng.randrange(12)))
    return Record(
        id=name,
        stream=stream,
        duration=round(0.4 * count + 0.3, 2),
        words=words,
        nbest=tuple(Alternative(" ".join(rng.sample(_WORDS, count)), -n) for n in range(3)),
        phones=tuple(
            Phone(rng.choice(_PHONES), start / 100, end / 100)
            for start, end in itertools.pairwise(edges)
        ),
    )


def repeated(records, count, streams=20):
    """`count` utterances made by going round a corpus, each with an id of its own."""
    for number, record in enumerate(itertools.islice(itertools.cycle(records), count)):
        stream = f"rack{number % 2}/call{number % streams}"
        yield replace(record, id=f"u{number}", stream=stream)


def words_alone(records):
    return [replace(record, nbest=None, phones=None) for record in records]


def messages(records, source="ivr", **style):
    """What `replay` would publish."""
    return [
        Message(topics.topic(channel, source, stream), msgspec.json.encode(record))
        for _, channel, stream, record in schedule(records, Style(**style))
    ]


def message(document, topic="misheard/in/ivr/call", **envelope):
    payload = document if isinstance(document, bytes) else msgspec.json.encode(document)
    return Message(topic, payload, **envelope)


def expected_results(scorer, records, source="ivr"):
    """The scorer's results as JSON documents, by id."""
    results = scorer.score_many(records, source)
    return {result.id: msgspec.json.decode(msgspec.json.encode(result)) for result in results}
