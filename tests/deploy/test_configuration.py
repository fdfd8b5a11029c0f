import re
import shutil
import subprocess
from pathlib import Path

import pytest

from misheard.daemon.broker import Broker
from misheard.daemon.bus import Refused, connect
from misheard.daemon.publisher import Publisher
from tests.brokers import Mosquitto
from tests.monitoring import DEPLOY, program

RULE_TESTS = Path(__file__).with_name("rules.yml")


@pytest.mark.parametrize(
    "command",
    [
        ("promtool", "check", "config", DEPLOY / "prometheus/prometheus.yml"),
        ("promtool", "test", "rules", RULE_TESTS),
        ("amtool", "check-config", DEPLOY / "alertmanager/alertmanager.yml"),
    ],
    ids=lambda command: command[-1].name,
)
def test_each_tool_accepts_its_file(command):
    subprocess.run([program(command[0]), *command[1:]], check=True)


def test_every_alert_is_tested_and_has_advice():
    alerts = re.findall(r"alert: (\w+)", (DEPLOY / "prometheus/alerts.yml").read_text())
    assert alerts
    for path in (RULE_TESTS, DEPLOY.parent / "docs/operations.md"):
        assert [alert for alert in alerts if alert not in path.read_text()] == []


@pytest.fixture
def sign_in(tmp_path):
    """Run deploy/'s Mosquitto, with only its port and paths changed. Yields user -> Broker."""
    mosquitto = Mosquitto(tmp_path)
    home = mosquitto.directory
    shutil.copy(DEPLOY / "mosquitto/acl", home)
    (home / "passwords").write_text("misheard:secret\nivr:secret\nviewer:secret\nreviewer:secret\n")
    subprocess.run([program("mosquitto_passwd"), "-U", home / "passwords"], check=True)
    run_as = mosquitto.configuration.read_text().splitlines()[0]
    shipped = (DEPLOY / "mosquitto/mosquitto.conf").read_text()
    moved = re.sub("/(etc|var/lib)/mosquitto", str(home), shipped)
    mosquitto.configuration.write_text(f"{run_as}\n{moved.replace('1883', str(mosquitto.port))}")
    with mosquitto:
        yield lambda user: Broker("127.0.0.1", mosquitto.port, None, user, user and "secret")


async def test_mosquitto_queues_past_its_default_limit(sign_in):
    async with connect(sign_in("misheard"), session="daemon") as daemon:
        await daemon.listen_to(["misheard/in/+/#"])
    async with Publisher(sign_in("ivr")) as recogniser:
        for number in range(2500):
            await recogniser.publish("misheard/in/ivr/call", b"%d" % number)
    received = []
    async with connect(sign_in("misheard"), session="daemon") as daemon:
        while len(received) < 2500:
            daemon.acknowledge(messages := await daemon.receive())
            received += [int(message.payload) for message in messages]
    assert received == list(range(2500))


async def test_mosquitto_keeps_each_user_to_their_topics(sign_in):
    with pytest.raises(Refused):
        async with connect(sign_in(None)):
            pass
    for user, allowed, denied in (
        ("ivr", "in/ivr/rack/call", "in/other/call"),
        ("reviewer", "ref/ivr/call", "in/ivr/call"),
        ("misheard", "status/a", "ref/ivr/call"),
    ):
        async with connect(sign_in(user)) as client:
            await client.deliver(f"misheard/{allowed}", b"{}")
            with pytest.raises(Refused):
                await client.deliver(f"misheard/{denied}", b"{}")
    async with connect(sign_in("ivr")) as recogniser, connect(sign_in("misheard")) as daemon:
        await recogniser.listen_to(["misheard/out/#"])
        for source in ("other", "ivr"):
            await daemon.deliver(f"misheard/out/{source}/call", b"{}")
        assert (await recogniser.receive())[0].topic == "misheard/out/ivr/call"
