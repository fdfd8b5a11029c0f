import asyncio
import functools
import itertools
import random
from dataclasses import replace

import aiomqtt
import pytest
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from misheard.daemon import embedded
from misheard.daemon.broker import parse_broker
from misheard.daemon.bus import Disconnected, Refused, Will, connect
from misheard.daemon.embedded import embedded_broker
from misheard.daemon.publisher import Publisher
from misheard.models.limits import MAX_PAYLOAD_BYTES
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


@pytest.mark.parametrize("mqtt5", [True, False])
async def test_packets_are_read_and_written_as_paho_does(tmp_path, mqtt5):
    """Each size of the length field, at both qualities, with and without properties."""
    payloads = [random.Random(size).randbytes(size) for size in (0, 100, 200, 20_000, 3_000_000)]
    properties = Properties(PacketTypes.PUBLISH)
    properties.UserProperty = ("note", "x" * 300)
    with Mosquitto(tmp_path) as mosquitto, Probe(mosquitto.port, "back/é") as probe:
        async with connect(replace(parse_broker(mosquitto.url), mqtt5=mqtt5)) as connection:
            await connection.listen_to(["out/é"])
            for qos, attached in itertools.product((0, 1), (None, properties)):
                for payload in payloads:
                    probe.client.publish("out/é", payload, qos, properties=attached)
                received = await receive(connection, len(payloads))
                connection.acknowledge(received)
                assert [(m.topic, m.payload, bool(m.packet_id)) for m in received] == [
                    ("out/é", payload, qos) for payload in payloads
                ]
            for payload in payloads:
                await connection.deliver("back/é", payload)
        wait_for(lambda: len(probe.heard) == len(payloads))
    assert probe.heard == [("back/é", payload) for payload in payloads]


async def test_of_a_huge_message_only_enough_to_refuse_it_is_kept(tmp_path):
    with Mosquitto(tmp_path) as mosquitto:
        async with connect(parse_broker(mosquitto.url)) as connection:
            await connection.listen_to(["t"])
            for payload in (bytes(4 * MAX_PAYLOAD_BYTES), b"next"):
                await connection.deliver("t", payload)
            huge, following = await receive(connection, 2)
    assert MAX_PAYLOAD_BYTES < len(huge.payload) < 1.2 * MAX_PAYLOAD_BYTES
    assert following.payload == b"next"


async def test_the_embedded_broker_refuses_mqtt_5_outright(caplog):
    async with embedded_broker(free_port()) as broker:
        with pytest.raises(Disconnected, match="does not speak MQTT 5"):
            async with connect(replace(broker, mqtt5=True)):
                pass
    assert caplog.text == ""


async def test_a_broker_that_waits_for_ever_on_mqtt_5_is_spoken_to_in_3_1_1(monkeypatch):
    monkeypatch.delattr(embedded._Server, "stream_connected")
    impatient = functools.partialmethod(aiomqtt.Client.__init__, timeout=3)
    monkeypatch.setattr(aiomqtt.Client, "__init__", impatient)
    async with (
        embedded_broker(free_port()) as broker,
        connect(replace(broker, mqtt5=None), "session", Will("t", b"gone")) as connection,
    ):
        assert not connection.mqtt5


async def test_an_absent_broker_is_named():
    url = f"mqtt://127.0.0.1:{free_port()}"
    with pytest.raises(Disconnected, match=f"cannot reach the broker at {url}"):
        async with connect(parse_broker(url)):
            pass


@pytest.mark.parametrize("qos", [0, 1])
@pytest.mark.parametrize("count", [1, 300])
async def test_the_embedded_broker_passes_on_all_that_came_before_a_disconnect(qos, count):
    def publish(number):
        body = b"\0\1t" + (number + 1).to_bytes(2) * qos + number.to_bytes(2)
        return bytes([0x30 | qos << 1, len(body)]) + body

    async with embedded_broker(free_port()) as broker, connect(broker) as listener:
        await listener.listen_to(["t"])
        reader, writer = await asyncio.open_connection(broker.host, broker.port)
        writer.write(b"\x10\x0d\0\4MQTT\4\2\0\0\0\1p")
        await reader.readexactly(4)
        writer.write(b"".join(map(publish, range(count))))
        await reader.readexactly(4 * count * qos)
        writer.write(b"\xe0\0")
        writer.close()
        received = await asyncio.wait_for(receive(listener, count), 20)
        listener.acknowledge(received)
    assert [int.from_bytes(message.payload) for message in received] == list(range(count))
