"""A real Mosquitto on the loopback interface, and a subscriber to it."""

import getpass
import json
import os
import shutil
import socket
import subprocess

import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from tests.helpers import free_port, wait_for

USER, PASSWORD = "counter", "s3cret:@/é"


class Mosquitto:
    """Asks for USER and PASSWORD. It keeps `listen`'s subscription through a restart."""

    def __init__(self, folder):
        self.program = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
        if not self.program:
            pytest.skip("Mosquitto is not installed")
        self.folder, self.port, self.heard, self.subscriber = folder, int(free_port()), [], None
        self.address = f"mqtt://{USER}@127.0.0.1:{self.port}/site/hall"
        subprocess.run(["mosquitto_passwd", "-b", "-c", folder / "users", USER, PASSWORD], check=True)

    def start(self, *lines):
        settings = (
            *(f"user {getpass.getuser()}", f"password_file {self.folder / 'users'}", "max_queued_messages 0"),
            *("persistence true", f"persistence_location {self.folder}/", "set_tcp_nodelay true"),
            *(f"listener {self.port} 127.0.0.1", *lines),
        )
        (self.folder / "mosquitto.conf").write_text("\n".join(settings) + "\n")
        command = [self.program, "-c", self.folder / "mosquitto.conf"]
        self.process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        wait_for(self._answers)

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def close(self):
        if self.subscriber:
            self.subscriber.disconnect()
        self.process.kill()
        self.process.wait()

    def listen(self):
        subscribed = []
        self.subscriber = client = Client(CallbackAPIVersion.VERSION2, "test", clean_session=False)
        client.username_pw_set(USER, PASSWORD)
        client.on_message = lambda _, __, message: self.heard.append((message.topic, message.payload))
        client.on_subscribe = lambda *_: subscribed.append(True)
        client.reconnect_delay_set(0.05, 0.05)
        client.connect("127.0.0.1", self.port)
        client.subscribe("site/#", qos=1)
        client.loop_start()
        wait_for(lambda: subscribed)

    def messages(self, kind):
        return [json.loads(text) for topic, text in self.heard[:] if topic == f"site/hall/{kind}"]

    def statuses(self):
        return [text.decode() for topic, text in self.heard[:] if topic == "site/hall/status"]

    def _answers(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
