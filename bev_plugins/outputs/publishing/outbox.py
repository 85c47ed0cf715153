"""Sending from a thread and a bounded queue, so that a slow receiver neither stalls nor grows a run."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from .messages import PEOPLE, Message

BACKLOG = 4_000_000  # bytes of people, and as many again of events, which are rarer and so can wait longer
PARTING = 5.0  # seconds that a run which has ended waits for the backlog to go

Sender = AbstractContextManager[Callable[[Message], object]]  # yields a function that may take any time


class Backlog:
    """Messages in their order, of which the oldest are dropped to make room. Iterating waits for more."""

    def __init__(self) -> None:
        self._queues: dict[bool, deque[tuple[int, Message]]] = {True: deque(), False: deque()}
        self._bytes = {True: 0, False: 0}
        self._changed, self._closed = threading.Condition(), False
        self.added = self.dropped = 0

    def add(self, message: Message) -> None:
        with self._changed:
            kind = message.type == PEOPLE
            while self._bytes[kind] > BACKLOG:
                self._take(kind)
                self.dropped += 1
            self._queues[kind].append((self.added, message))
            self._bytes[kind] += len(message.text)
            self.added += 1
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()

    def __iter__(self) -> Iterator[Message]:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._closed or any(self._queues.values()))
                waiting = [(queue[0][0], kind) for kind, queue in self._queues.items() if queue]
                if not waiting:
                    return
                message = self._take(min(waiting)[1])
            yield message

    def _take(self, kind: bool) -> Message:
        _, message = self._queues[kind].popleft()
        self._bytes[kind] -= len(message.text)
        return message


@contextmanager
def queued(sender: Sender, name: str) -> Iterator[Callable[[Message], None]]:
    """The same as `sender`, but it never waits. `name` is the receiver's, for the log."""
    backlog, failures = Backlog(), []
    log = logging.getLogger("bev_plugins")

    def work() -> None:
        try:
            with sender as send:
                for message in backlog:
                    send(message)
        except Exception as error:  # raised again in the run's own thread
            failures.append(error)

    def add(message: Message) -> None:
        if failures:
            raise failures[0]
        had_room = not backlog.dropped
        backlog.add(message)
        if had_room and backlog.dropped:
            log.warning(
                f"Messages for {name} have piled up, so the oldest are dropped. The files stay whole."
            )

    thread = threading.Thread(target=work, name=name, daemon=True)
    thread.start()
    try:
        yield add
    finally:
        backlog.close()
        thread.join(PARTING)
        if thread.is_alive():
            log.warning(f"The last messages did not reach {name}. The files are whole.")
