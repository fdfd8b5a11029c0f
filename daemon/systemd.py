"""systemd's notification protocol. Without NOTIFY_SOCKET, all of this does nothing."""

import asyncio
import logging
import os
import socket

log = logging.getLogger(__name__)


def notify(state: str) -> None:
    """Send a line such as READY=1."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        try:
            with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
                channel.setblocking(False)
                channel.sendto(state.encode(), "\0" + address[1:] if address[0] == "@" else address)
        except OSError as error:
            log.warning("cannot notify systemd: %s", error)


async def feed_watchdog() -> None:
    """Show that the event loop is alive, at half the interval that systemd allows."""
    while microseconds := int(os.environ.get("WATCHDOG_USEC", "0")):
        notify("WATCHDOG=1")
        await asyncio.sleep(microseconds / 2e6)
