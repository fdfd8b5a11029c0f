"""A broker inside the daemon, for trials. It keeps nothing, and speaks only MQTT 3.1.1."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from amqtt.broker import Broker as AmqttBroker
from amqtt.errors import BrokerError

from misheard.daemon.broker import Broker
from misheard.models.errors import MisheardError

_LOOPBACK = "127.0.0.1"


@asynccontextmanager
async def embedded_broker(port: int) -> AsyncIterator[Broker]:
    """Run a broker that anybody on this machine, and nobody else, can use."""
    for library in ("amqtt", "transitions"):  # their logs are noisy, and can quote payloads
        logging.getLogger(library).setLevel(logging.CRITICAL + 1)
    server = AmqttBroker(
        {
            "listeners": {"default": {"type": "tcp", "bind": f"{_LOOPBACK}:{port}"}},
            "plugins": {
                "amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}
            },
        }
    )
    try:
        await server.start()
    except BrokerError as error:
        raise MisheardError(
            f"cannot run a broker on {_LOOPBACK}:{port} ({error.__cause__}). If one is there,"
            f" use --broker mqtt://{_LOOPBACK}:{port}; otherwise choose an --embedded-port"
        ) from None
    try:
        yield Broker(_LOOPBACK, port, mqtt5=False)
    finally:
        await server.shutdown()
