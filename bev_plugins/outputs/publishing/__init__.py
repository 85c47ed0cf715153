"""Results as JSON messages for other programs: to an MQTT broker, or as lines on standard output."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from ...errors import InputError
from ...pipeline import Output, Result
from ...scene import Scene
from .messages import Message, Messages
from .mqtt import Broker, mqtt_sender
from .outbox import Sender, queued

STANDARD_OUTPUT = "-"


def check_target(target: str) -> None:
    """Refuses what `publisher` would, before there is a scene."""
    if target != STANDARD_OUTPUT:
        Broker.parse(target)


def publisher(target: str, scene: Scene, folder: Path | str = ".") -> Output:
    """For "-" or "mqtt://HOST/TOPIC". `folder` is the run's, by which a broker knows it after a restart."""
    if target != STANDARD_OUTPUT:
        sender = mqtt_sender(Broker.parse(target), str(Path(folder).resolve()))
        return _publishing(queued(sender, "the broker"), scene)
    # A recording can wait for a slow reader, but a camera cannot.
    lines = nullcontext(_print)
    return _publishing(lines if scene.spans else queued(lines, "standard output"), scene)


@contextmanager
def _publishing(sender: Sender, scene: Scene) -> Iterator[Callable[[Result], None]]:
    messages = Messages(scene.zones)
    with sender as send:

        def publish(result: Result) -> None:
            for message in messages.of(result):
                send(message)

        yield publish
        for message in messages.at_end():
            send(message)


def _print(message: Message) -> None:
    line = f"{message.text}\n".encode()
    try:
        while line:  # not through Python's buffer, whose lock a stalled reader would hold at exit
            line = line[os.write(1, line) :]
    except BrokenPipeError:
        raise InputError("Nothing reads standard output any more. The same command carries on.") from None
