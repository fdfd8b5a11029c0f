"""Send records to a file or a broker, each as soon as it is made."""

import asyncio
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from misheard.daemon.broker import Broker
from misheard.daemon.publisher import Publisher
from misheard.daemon.topics import DEFAULT_STREAM, Channel, topic
from misheard.models.record import Record
from misheard.offline.corpus.files import open_output


def write_records(records: Iterable[Record], path: Path) -> None:
    """Write JSON Lines."""
    with open_output(path) as file:
        for record in records:
            file.write(msgspec.json.encode(record) + b"\n")
            file.flush()


async def publish_records(records: Iterator[Record], broker: Broker, source: str) -> None:
    """Publish each record's parts in one message, so that the daemon waits for none of them."""
    async with Publisher(broker) as publisher:
        while (record := await asyncio.to_thread(next, records, None)) is not None:
            address = topic(Channel.IN, source, record.stream or DEFAULT_STREAM)
            await publisher.publish(address, msgspec.json.encode(record))
            await publisher.flush()  # PocketSphinx holds the GIL while it decodes the next
