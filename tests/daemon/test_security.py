"""TLS, passwords and ACLs, against Mosquitto on loopback."""

import json
import signal
import subprocess
from pathlib import Path

import pytest

from misheard.daemon.broker import parse_broker
from misheard.daemon.bus import Refused, connect
from misheard.models.errors import MisheardError
from tests.brokers import Mosquitto, Probe, wait_for
from tests.daemon.scenarios import Finals, publish
from tests.daemon.traffic import message
from tests.daemons import Daemon

PASSWORD = "correct horse"


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    """Two authorities; `ours` has signed for 127.0.0.1, another host and a client."""
    directory = tmp_path_factory.mktemp("keys")

    def certify(name, *options):
        new_key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
        command = f"openssl req -x509 {new_key} -subj /CN={name} -keyout {name}.key -out {name}.pem"
        subprocess.run([*command.split(), *options], cwd=directory, check=True, capture_output=True)

    for authority in ("ours", "theirs"):
        certify(authority, "-addext", "keyUsage=keyCertSign")
    signed = ("-CA", "ours.pem", "-CAkey", "ours.key", "-addext", "basicConstraints=CA:FALSE")
    certify("broker", *signed, "-addext", "subjectAltName=IP:127.0.0.1")
    certify("elsewhere", *signed, "-addext", "subjectAltName=DNS:elsewhere.invalid")
    certify("client", *signed)
    return directory


def tls_broker(directory, keys, name="broker"):
    files = (f"cafile {keys}/ours.pem", f"certfile {keys}/{name}.pem", f"keyfile {keys}/{name}.key")
    broker = Mosquitto(directory, *files, "require_certificate true")
    broker.url = broker.url.replace("mqtt:", "mqtts:")
    return broker


def password_broker(directory, *settings):
    passwords = directory / "passwords"
    subprocess.run(["mosquitto_passwd", "-c", "-b", passwords, "misheard", PASSWORD], check=True)
    return Mosquitto(directory, f"password_file {passwords}", *settings)


def fails(daemon):
    """Run a daemon that must not start, and return its last line."""
    daemon.start()
    assert daemon.process.wait(300) == 1
    assert "Traceback" not in daemon.log
    return daemon.log.splitlines()[-1]


def test_tls_with_a_client_certificate(tmp_path, keys):
    ca, certificate, key = (str(keys / name) for name in ("ours.pem", "client.pem", "client.key"))
    flags = ("--ca-file", ca, "--cert-file", certificate, "--key-file", key, "--parts", "words")
    with (
        tls_broker(tmp_path, keys) as broker,
        Finals(broker.port, prepare=lambda client: client.tls_set(ca, certificate, key)) as probe,
        Daemon(tmp_path, broker.url, *flags),
    ):
        for number in range(200):  # a burst, so that TLS records hold several packets
            payload = json.dumps({"id": str(number), "text": "two " * number})
            probe.client.publish("misheard/in/ivr/call", payload, 1)
        wait_for(lambda: len(probe.results) == 200, "the results")


@pytest.mark.parametrize(
    ("served", "trusted", "client", "complaint"),
    [
        ("broker", "theirs", "client", "has an untrusted certificate"),
        ("broker", None, "client", "has an untrusted certificate"),
        ("elsewhere", "ours", "client", "has an untrusted certificate: IP address mismatch"),
        ("broker", "ours", "theirs", "does it need a client certificate"),
        ("broker", "ours", None, "does it need a client certificate"),
    ],
)
async def test_a_wrong_certificate(tmp_path, keys, served, trusted, client, complaint):
    files = {
        "ca_file": trusted and keys / f"{trusted}.pem",
        "cert_file": client and keys / f"{client}.pem",
        "key_file": client and keys / f"{client}.key",
    }
    with (
        tls_broker(tmp_path, keys, served) as broker,
        pytest.raises(MisheardError, match=complaint),
    ):
        async with connect(parse_broker(broker.url, **files)):
            pass


def test_a_wrong_password_stops_the_daemon_and_is_not_logged(tmp_path):
    environment = {"MISHEARD_USERNAME": "misheard", "MISHEARD_PASSWORD": "battery staple"}
    with password_broker(tmp_path, "allow_anonymous false") as broker:
        daemon = Daemon(tmp_path, broker.url, environment=environment)
        assert fails(daemon) == f"Error: {broker.url} refused the connection: Not authorized"
    assert "staple" not in daemon.log


def test_a_denied_publication_shows_and_is_delivered_once_allowed(tmp_path):
    acl, secret = tmp_path / "acl", tmp_path / "secret"
    rules = "topic readwrite #\nuser misheard\ntopic read #\ntopic write misheard/status/#\n"
    acl.write_text(rules)
    secret.write_bytes(f"\ufeff{PASSWORD}\r\n".encode())
    flags = ("--username", "misheard", "--password-file", secret, "--parts", "words")
    with (
        password_broker(tmp_path, f"acl_file {acl}") as broker,
        Probe(broker.port, "misheard/out/#") as probe,
        Daemon(tmp_path, broker.url, *flags) as daemon,
    ):
        probe.publish("misheard/in/ivr/call", {"id": "a", "text": "two"})
        daemon.wait_for_total("refused_publications_total", 1)
        status, cause = daemon.get("/readyz")
        assert (status, cause.endswith(": Not authorized\n")) == (503, True)
        assert "the broker refused a publication to misheard/" in daemon.log
        acl.write_text(rules + "topic write misheard/#\n")
        broker.process.send_signal(signal.SIGHUP)
        assert probe.documents("misheard/out", 1)[0]["id"] == "a"
    assert PASSWORD not in daemon.log


def test_a_publisher_reports_a_denying_acl(tmp_path):
    (tmp_path / "acl").write_text("topic read #\n")
    with (
        Mosquitto(tmp_path, f"acl_file {tmp_path}/acl") as broker,
        pytest.raises(Refused, match="publication to misheard/in/ivr/call: Not authorized"),
    ):
        publish(broker.url, [message({"text": "two"})])


def test_a_denied_subscription_stops_the_daemon(tmp_path):
    """An acl_file grants every subscription and withholds messages; only this plugin says no."""
    plugins = sorted(Path("/usr/lib").glob("*/mosquitto_dynamic_security.so"))
    if not plugins:
        pytest.skip("needs Mosquitto's dynamic security plugin")
    access = {"publishClientSend": True, "publishClientReceive": True, "subscribe": False}
    (tmp_path / "access.json").write_text(json.dumps({"defaultACLAccess": access}))
    settings = (f"plugin {plugins[0]}", f"plugin_opt_config_file {tmp_path}/access.json")
    with Mosquitto(tmp_path, *settings) as broker:
        complaint = fails(Daemon(tmp_path, broker.url))
    assert "refused the subscription to misheard/in/+/# (Not authorized)" in complaint


@pytest.mark.parametrize(
    ("url", "options", "complaint"),
    [
        ("mqtt://ann:hunter2@127.0.0.1", {}, "use --password-file"),
        ("mqtt://ann:hunter2@127.0.0.1:port", {}, "must be mqtt://HOST"),
        ("127.0.0.1:1883", {}, "must be mqtt://HOST"),
        ("mqtt://127.0.0.1", {"ca_file": Path(__file__)}, "certificates need an mqtts:// broker"),
        ("mqtts://127.0.0.1", {"ca_file": Path(__file__)}, "holds no PEM certificate"),
        ("mqtts://127.0.0.1", {"cert_file": Path(__file__)}, "is not a PEM certificate"),
        ("mqtt://127.0.0.1", {"password_file": Path(__file__)}, "needs a --username"),
    ],
)
def test_bad_sign_in_settings_are_named_without_the_password(url, options, complaint):
    with pytest.raises(MisheardError, match=complaint) as refusal:
        parse_broker(url, **options)
    assert "hunter2" not in str(refusal.value)


def test_a_broker_prints_without_its_password(monkeypatch):
    monkeypatch.setenv("MISHEARD_PASSWORD", "hunter2")
    broker = parse_broker("mqtts://ann@[::1]")
    assert (str(broker), broker.username, broker.password) == (
        "mqtts://[::1]:8883",
        "ann",
        "hunter2",
    )
    assert "hunter2" not in repr(broker)
