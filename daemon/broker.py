"""Where a broker is and how to sign in, with the options that every command shares."""

import functools
import os
import ssl
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import click

from misheard.models.errors import MisheardError

LOCAL_URL = "mqtt://127.0.0.1:1883"
PASSWORD_VARIABLE = "MISHEARD_PASSWORD"
_DEFAULT_PORTS = {"mqtt": 1883, "mqtts": 8883}


@dataclass(frozen=True, slots=True)
class Broker:
    """A broker's address and our credentials. Its text forms never hold the password."""

    host: str
    port: int
    tls: ssl.SSLContext | None = None
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    mqtt5: bool | None = None
    """Whether it speaks MQTT 5, if that is known."""

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'mqtts' if self.tls else 'mqtt'}://{host}:{self.port}"


def parse_broker(
    url: str,
    username: str | None = None,
    password_file: Path | None = None,
    ca_file: Path | None = None,
    cert_file: Path | None = None,
    key_file: Path | None = None,
) -> Broker:
    """Read `mqtt://[user@]host[:port]` or `mqtts://…`. Errors never quote the URL."""
    expected = "the broker's URL must be mqtt://HOST[:PORT] or mqtts://HOST[:PORT]"
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        raise MisheardError(expected) from None
    if parts.scheme not in _DEFAULT_PORTS or not parts.hostname or parts.path.strip("/"):
        raise MisheardError(expected)
    if parts.password is not None:
        raise MisheardError(
            "a password in the broker's URL shows in the process list:"
            f" use --password-file or {PASSWORD_VARIABLE}"
        )
    if parts.scheme == "mqtt" and (ca_file or cert_file or key_file):
        raise MisheardError("certificates need an mqtts:// broker; mqtt:// is not encrypted")
    username = username or unquote(parts.username or "") or None
    password = _read_password(password_file)
    if password and not username:
        raise MisheardError("a password needs a --username")
    tls = _tls_context(ca_file, cert_file, key_file) if parts.scheme == "mqtts" else None
    return Broker(parts.hostname, port or _DEFAULT_PORTS[parts.scheme], tls, username, password)


def setting(flag: str, *names: str, **attributes: Any) -> Callable[[Any], Any]:
    """A click option that can also be set by its flag's MISHEARD_ variable."""
    variable = "MISHEARD_" + flag.removeprefix("--").replace("-", "_").upper()
    attributes.setdefault("show_default", True)
    return click.option(flag, *names, envvar=variable, show_envvar=True, **attributes)


def broker_options(
    default: str | None = None, *, required: bool = False, help: str = "The MQTT broker."
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Add --broker and the sign-in options. The command gets one argument, `broker`.

    It is a Broker, or None if there is no default and none was given.
    """
    file = click.Path(exists=True, dir_okay=False, path_type=Path)
    presence = {"default": default} if default else {"required": required}
    options = (
        setting("--broker", "url", metavar="URL", help=help, **presence),
        setting("--username", help="The user name at the broker."),
        setting("--password-file", type=file, help=f"Its password; or set {PASSWORD_VARIABLE}."),
        setting("--ca-file", type=file, help="Trust these authorities in place of the system's."),
        setting("--cert-file", type=file, help="A client certificate, in PEM."),
        setting("--key-file", type=file, help="Its unencrypted key, if that is a separate file."),
    )
    sign_in = ("username", "password_file", "ca_file", "cert_file", "key_file")

    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(function)
        def with_broker(url: str | None, **arguments: Any) -> None:
            given = {name: arguments.pop(name) for name in sign_in}
            if url is None and any(given.values()):
                raise click.UsageError("a user name, password or certificate needs a --broker")
            function(broker=None if url is None else parse_broker(url, **given), **arguments)

        return functools.reduce(lambda inner, option: option(inner), options[::-1], with_broker)

    return decorate


def _read_password(path: Path | None) -> str | None:
    if path is None:
        return os.environ.get(PASSWORD_VARIABLE)
    try:
        return path.read_text(encoding="utf-8-sig").rstrip("\r\n")
    except UnicodeDecodeError:
        raise MisheardError(f"{path}: the password is not UTF-8 text") from None


def _tls_context(
    ca_file: Path | None, cert_file: Path | None, key_file: Path | None
) -> ssl.SSLContext:
    """The standard library's defaults verify the chain and the host name."""
    if key_file and not cert_file:
        raise MisheardError("--key-file needs a --cert-file")
    try:
        context = ssl.create_default_context(cafile=ca_file)
    except ssl.SSLError:
        raise MisheardError(f"{ca_file}: holds no PEM certificate") from None
    if cert_file:
        try:
            context.load_cert_chain(cert_file, key_file, password="")  # never prompt
        except ssl.SSLError:
            raise MisheardError(
                f"{cert_file}: is not a PEM certificate with a matching, unencrypted key"
            ) from None
    return context
