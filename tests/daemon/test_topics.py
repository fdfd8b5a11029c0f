import pytest

from misheard.daemon import topics
from misheard.daemon.broker import parse_broker
from misheard.daemon.bus import connect
from misheard.daemon.topics import Address, Channel
from misheard.models.errors import MisheardError, RecordError
from tests.brokers import Mosquitto


@pytest.mark.parametrize(
    ("name", "address"),
    [
        ("misheard/in/ivr/rack3/call7", Address(Channel.IN, "ivr", "rack3/call7")),
        ("misheard/ref/ivr", Address(Channel.REF, "ivr", "")),
        ("misheard/status/one", None),
        ("other/in/ivr/call", None),
        ("misheard", None),
    ],
)
def test_parsing(name, address):
    assert topics.parse(name) == address


async def test_mosquitto_takes_the_topic_of_any_stream(tmp_path):
    streams = ["a+b#", "\0\n\x7f\x85", "\ud800\ufdd0\uffff\U0001fffe", "küche 100%", "/" * 31]
    with Mosquitto(tmp_path) as mosquitto:
        async with connect(parse_broker(mosquitto.url)) as connection:
            for stream in streams:
                topics.check_stream(stream)
                await connection.deliver(topics.topic(Channel.OUT, "ivr", stream), b"")
    escaped = [topics.escape(stream) for stream in streams]
    assert [topics.escape(stream) for stream in escaped] == escaped
    assert (escaped[0], escaped[3]) == ("a%2Bb%23", "küche 100%")


def test_names_past_the_limits_are_refused():
    for stream in ("x" * 257, "/" * 32):
        with pytest.raises(RecordError, match="256 characters and 32 levels"):
            topics.check_stream(stream)
    for source in ("", "a/b", "+", "x" * 257):
        with pytest.raises(MisheardError, match="the source"):
            topics.check_level(source)
