"""The peer: an aiomqtt client that sends each message straight back at QoS 1.

It has the daemon's protocol, window and socket options, and does not wait for one publication
before it takes the next message.
"""

import asyncio
import socket
import sys

import aiomqtt
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

IN_FLIGHT = 20  # Mosquitto's quota; aiomqtt slows down when many more calls are pending


async def echo(port):
    properties = Properties(PacketTypes.CONNECT)
    properties.ReceiveMaximum = 1000
    async with aiomqtt.Client(
        "127.0.0.1",
        port,
        protocol=aiomqtt.ProtocolVersion.V5,
        properties=properties,
        socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
    ) as client:
        client.pending_calls_threshold = 2 * IN_FLIGHT
        await client.subscribe("misheard/in/#", qos=1)
        print("ready", flush=True)

        async def forward():
            async for message in client.messages:
                topic = message.topic.value.replace("/in/", "/out/")
                await client.publish(topic, message.payload, qos=1, timeout=600)

        await asyncio.gather(*(forward() for _ in range(IN_FLIGHT)))


if __name__ == "__main__":
    asyncio.run(echo(int(sys.argv[1])))
