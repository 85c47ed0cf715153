"""An MQTT broker. Its address is never shown, in case a password was typed into it."""

import hashlib
import logging
import os
import socket
import ssl
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, Self
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode
from paho.mqtt.reasoncodes import ReasonCode

from ...errors import InputError
from .messages import Message

PASSWORD_VARIABLE = "BEV_PLUGINS_MQTT_PASSWORD"
PORTS = {"mqtt": 1883, "mqtts": 8883}
KEEP_ALIVE = 15  # seconds
RETRY = 1, 4  # seconds between attempts to connect, at first and at most
IN_FLIGHT = 100  # messages that the broker has yet to acknowledge
POLL = 0.01  # seconds


class Broker(NamedTuple):
    host: str
    port: int
    topic: str
    user: str | None
    is_secure: bool

    @classmethod
    def parse(cls, address: str) -> Self:
        form = "Write it as mqtt://HOST/TOPIC, as mqtts://USER@HOST:PORT/TOPIC, or as - for standard output."
        try:
            parts = urlsplit(address.strip())
            if parts.password is not None or "@" in address.partition("//")[2].removeprefix(parts.netloc):
                raise InputError(
                    "A password in --publish shows in the process list. Leave only the user in the address, "
                    f"and put the password in the environment variable {PASSWORD_VARIABLE}."
                )
            host, port = (parts.hostname or "").encode("idna").decode(), parts.port or PORTS[parts.scheme]
            topic = unquote(parts.path).strip("/")
            topic.encode()
        except ValueError, KeyError:
            raise InputError(f"--publish is not a broker's address. {form}") from None
        if parts.scheme not in PORTS or not host or not topic:
            raise InputError(f"--publish needs a broker's host and a topic. {form}")
        if {*"+#?"} & {*address, *topic} or topic.startswith("$") or not topic.isprintable():
            raise InputError("The topic in --publish has +, #, ? or a leading $. Name one plain topic.")
        if os.environ.get(PASSWORD_VARIABLE) and not parts.username:
            raise InputError(f"{PASSWORD_VARIABLE} is set, so give its user, as in mqtt://USER@HOST/TOPIC.")
        return cls(host, port, topic, parts.username and unquote(parts.username), parts.scheme == "mqtts")


class _Connection:
    """Keeps itself connected, in a thread of its own, and logs each change."""

    def __init__(self, broker: Broker, identity: str) -> None:
        self.status, self.acknowledged, self._trouble = f"{broker.topic}/status", 0, ""
        self.client = client = Client(CallbackAPIVersion.VERSION2, identity)
        client.on_connect, client.on_connect_fail = self._answered, self._failed
        client.on_disconnect, client.on_publish = self._dropped, self._published
        if broker.user:
            client.username_pw_set(broker.user, os.environ.get(PASSWORD_VARIABLE))
        if broker.is_secure:
            client.tls_set()
        client.will_set(self.status, "offline", qos=1, retain=True)
        client.max_inflight_messages_set(0)
        client.max_queued_messages_set(IN_FLIGHT)
        client.reconnect_delay_set(*RETRY)
        client.connect_async(broker.host, broker.port, KEEP_ALIVE)
        client.loop_start()

    def publish(self, topic: str, text: str, retain: bool = False) -> int:
        """Waits for room, and returns the number by which the broker will acknowledge it."""
        while True:
            if self.client.is_connected():
                sent = self.client.publish(topic, text, qos=1, retain=retain)
                if sent.rc != MQTTErrorCode.MQTT_ERR_QUEUE_SIZE:
                    return sent.mid
            time.sleep(POLL)

    def _answered(self, client: Client, _: Any, flags: Any, reason: ReasonCode, *__: Any) -> None:
        if reason.is_failure:
            self._report(f"refuses the connection ({reason}). Check the user and {PASSWORD_VARIABLE}")
        else:
            self._report("")
            client.publish(self.status, "online", retain=True)

    def _failed(self, *_: Any) -> None:
        error = sys.exception()  # the client calls this while it handles the error
        if isinstance(error, ssl.SSLCertVerificationError):
            self._report("has a certificate that is not trusted. Name its authority's file in SSL_CERT_FILE")
        else:
            self._report(f"cannot be reached ({getattr(error, 'strerror', None) or 'no answer'})")

    def _dropped(self, client: Client, _: Any, flags: Any, reason: ReasonCode, *__: Any) -> None:
        if reason.is_failure and not self._trouble:
            self._report("has dropped the connection")

    def _published(self, client: Client, _: Any, number: int, *__: Any) -> None:
        self.acknowledged = number

    def _report(self, trouble: str) -> None:
        if trouble != self._trouble:
            news = f"{trouble}. Tracking goes on, and it is tried again" if trouble else "is connected"
            logging.getLogger("bev_plugins").warning(f"The broker {news}.")
        self._trouble = trouble


@contextmanager
def mqtt_sender(broker: Broker, run: str) -> Iterator[Callable[[Message], object]]:
    """Sends each message at least once to TOPIC/TYPE, and waits for the broker however long it is away.

    Args:
        run: Tells this run from others on the machine. When it starts again, the broker drops the old
            connection at once, whose end would otherwise mark the new one as offline.
    """
    identity = hashlib.sha256(repr((socket.gethostname(), run, broker)).encode()).hexdigest()
    connection = _Connection(broker, f"bev{identity[:20]}")
    try:
        yield lambda message: connection.publish(f"{broker.topic}/{message.type}", message.text)
        last = connection.publish(connection.status, "offline", retain=True)
        while connection.acknowledged != last:
            time.sleep(POLL)
    finally:
        connection.client.disconnect()
        connection.client.loop_stop()
