import pytest

from misheard.daemon.broker import parse_broker
from misheard.daemon.bus import Disconnected, Refused, connect
from misheard.daemon.publisher import Publisher
from tests.brokers import Mosquitto, Probe, free_port, wait_for


async def receive(connection, count):
    messages = []
    while len(messages) < count:
        messages += await connection.receive()
    return messages


async def test_only_unacknowledged_messages_come_again(tmp_path):
    with Mosquitto(tmp_path) as mosquitto:
        broker = parse_broker(mosquitto.url)
        async with connect(broker, "session") as connection:
            await connection.listen_to(["t"])
            for payload in (b"1", b"2", b"3"):
                await connection.deliver("t", payload)
            first = await receive(connection, 3)
            connection.acknowledge(first[:1])
        mosquitto.restart()
        async with connect(broker, "session") as connection:
            again = await receive(connection, 2)
    assert [(m.payload, m.packet_id, m.redelivered) for m in again] == [
        (m.payload, m.packet_id, True) for m in first[1:]
    ]


async def test_a_publisher_loses_nothing_when_the_broker_restarts(tmp_path):
    with Mosquitto(tmp_path) as mosquitto, Probe(mosquitto.port, "t") as probe:
        async with Publisher(parse_broker(mosquitto.url)) as publisher:
            for number in range(600):
                await publisher.publish("t", b"%d" % number)
                if number == 300:
                    mosquitto.restart()
        wait_for(lambda: 599 in probe.documents("t"))
    assert list(dict.fromkeys(probe.documents("t"))) == list(range(600))


async def test_a_packet_past_the_brokers_limit_is_refused_without_a_disconnection(tmp_path):
    with Mosquitto(tmp_path, "max_packet_size 1000") as mosquitto:
        async with connect(parse_broker(mosquitto.url)) as connection:
            with pytest.raises(Refused, match="1000 bytes"):
                await connection.deliver("t", bytes(1000))
            await connection.deliver("t", bytes(900))


async def test_an_absent_broker_is_named():
    url = f"mqtt://127.0.0.1:{free_port()}"
    with pytest.raises(Disconnected, match=f"cannot reach the broker at {url}"):
        async with connect(parse_broker(url)):
            pass
