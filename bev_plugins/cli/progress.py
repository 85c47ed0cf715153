"""A progress bar, and stopping on Ctrl-C or SIGTERM between one result and the next."""

import logging
import signal
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TypeVar

from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

Item = TypeVar("Item")


@contextmanager
def in_progress(items: Iterable[Item], title: str, total: int | None) -> Iterator[Iterator[Item]]:
    """Yields the items under a bar. Either signal raises KeyboardInterrupt, but only while one is awaited.

    So whatever is done with an item, and whatever is closed afterwards, is never cut short.
    """
    awaiting = stopped = False

    def stop(*_: object) -> None:
        nonlocal stopped, awaiting
        stopped, interrupts, awaiting = True, awaiting, False
        if interrupts:
            raise KeyboardInterrupt

    def guarded(source: Iterator[Item]) -> Iterator[Item]:
        nonlocal awaiting
        while True:
            try:
                awaiting = True
                if stopped:
                    raise KeyboardInterrupt
                item = next(source)
            except StopIteration:
                return
            finally:
                awaiting = False
            yield item

    with ExitStack() as stack:
        for number in (signal.SIGINT, signal.SIGTERM):
            stack.callback(signal.signal, number, signal.signal(number, stop))
        logger, console = logging.getLogger("bev_plugins"), logging.StreamHandler()
        logger.addHandler(console)
        stack.callback(logger.removeHandler, console)
        stack.enter_context(logging_redirect_tqdm([logger]))
        yield guarded(
            iter(stack.enter_context(tqdm(items, title, total, unit="frame", mininterval=1, delay=1)))
        )
