"""A real Mosquitto on loopback, and a plain client that records what it hears."""

import getpass
import json
import shutil
import socket
import subprocess
import threading
import time
from pathlib import Path

import paho.mqtt.client as paho
import pytest
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

PATIENCE_SECONDS = 120


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, what="a condition", timeout=PATIENCE_SECONDS, interval=0.02):
    """Poll until `condition()` is true, and return its value."""
    give_up = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < give_up, f"gave up waiting for {what}"
        time.sleep(interval)
    return value


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Mosquitto:
    """`with Mosquitto(tmp_path) as broker:` runs one, with persistence and no queue limit.

    `settings` are further lines of its configuration, and override those here.
    """

    def __init__(self, directory, *settings):
        self.program = shutil.which("mosquitto") or shutil.which("mosquitto", path="/usr/sbin")
        if not self.program:
            pytest.skip("needs mosquitto")
        self.port = free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self.directory = Path(directory) / f"mosquitto-{self.port}"
        self.directory.mkdir(parents=True)
        self.configuration = self.directory / "mosquitto.conf"
        self.log = self.directory / "log"
        lines = (
            f"user {getpass.getuser()}",
            "persistence true",
            f"persistence_location {self.directory}/",
            "max_queued_messages 10000000",  # at 0, it hangs up on a client that it refuses
            "set_tcp_nodelay true",
            f"listener {self.port} 127.0.0.1",
            "allow_anonymous true",
            *settings,
        )
        self.configuration.write_text("\n".join(lines) + "\n")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        with self.log.open("a") as log:
            command = [self.program, "-c", self.configuration]
            self.process = subprocess.Popen(command, stdout=log, stderr=log)
        wait_for(lambda: self.process.poll() is not None or is_listening(self.port), "Mosquitto")
        assert self.process.poll() is None, self.log.read_text()

    def stop(self):
        """An orderly stop, which saves sessions and queues."""
        self.process.terminate()
        self.process.wait()

    def restart(self):
        self.stop()
        self.start()


class Probe:
    """`with Probe(port, "misheard/out/#") as probe:` collects `(topic, payload)` in `heard`.

    It has a persistent session and reconnects, so it misses nothing when the broker restarts.
    """

    def __init__(self, port, *filters, mqtt5=True, prepare=lambda client: None):
        self.heard = []
        self.port = port
        self.filters = filters
        self.mqtt5 = mqtt5
        self.client = paho.Client(
            paho.CallbackAPIVersion.VERSION2,
            f"probe-{time.time_ns()}",
            protocol=paho.MQTTv5 if mqtt5 else paho.MQTTv311,
        )
        self.client.on_message = lambda _, __, message: self.hear(message.topic, message.payload)
        self.client.reconnect_delay_set(1, 1)
        prepare(self.client)

    def __enter__(self):
        options = {}
        if self.mqtt5:
            properties = Properties(PacketTypes.CONNECT)
            properties.SessionExpiryInterval = 3600
            properties.ReceiveMaximum = 1000
            options = {"clean_start": False, "properties": properties}
        subscribed = threading.Event()
        self.client.on_subscribe = lambda *_: subscribed.set()
        self.client.connect("127.0.0.1", self.port, **options)
        self.client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.client.loop_start()
        wait_for(self.client.is_connected, "the probe to connect")
        if self.filters:
            self.client.subscribe([(name, 1) for name in self.filters])
            wait_for(subscribed.is_set, "the probe to subscribe")
        return self

    def __exit__(self, *_):
        self.client.disconnect()
        self.client.loop_stop()

    def hear(self, topic, payload):
        self.heard.append((topic, payload))

    def publish(self, topic, payload, *, qos=1, retain=False):
        """Send bytes as they are, or anything else as JSON, and wait for the broker."""
        data = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        wait_for(self.client.is_connected, "the probe to reconnect")
        self.client.publish(topic, data, qos, retain).wait_for_publish(PATIENCE_SECONDS)

    def documents(self, prefix, at_least=0):
        """The JSON heard on topics that start with `prefix`, once there is enough of it."""

        def payloads():
            return [payload for topic, payload in self.heard[:] if topic.startswith(prefix)]

        wait_for(lambda: len(payloads()) >= at_least, f"{at_least} messages on {prefix}")
        return [json.loads(payload) for payload in payloads()]
