"""Stopping on Ctrl-C or SIGTERM, but never in the middle of writing."""

import signal
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager


def stopping_like_ctrl_c() -> AbstractContextManager[None]:
    """SIGTERM raises KeyboardInterrupt too, so that files are closed."""
    return _handled_by(signal.default_int_handler)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Either signal takes effect only once the block is over."""
    received: list[int] = []
    with _handled_by(lambda number, _: received.append(number)):
        yield
    if received:
        signal.raise_signal(received[0])


@contextmanager
def _handled_by(handler: Callable[..., object]) -> Iterator[None]:
    earlier = {number: signal.signal(number, handler) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, old in earlier.items():
            signal.signal(number, old)
