"""A progress bar, and stopping on Ctrl-C, SIGTERM or SIGHUP between one result and the next."""

import logging
import math
import signal
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager

from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

LOG_INTERVALS = (10.0, 3600.0)  # seconds to the first line of progress in a log, and the most between two
PATIENCE = 2.0  # seconds in which a signal counts as an echo: a closed terminal sends two


@contextmanager
def in_progress[Item](items: Iterable[Item], title: str, total: int | None) -> Iterator[Iterator[Item]]:
    """Yields the items under a bar. Each signal raises KeyboardInterrupt, but only while one is awaited.

    So whatever is done with an item, and whatever is closed afterwards, is not cut short. Only a later
    signal does that, for an output that hangs, such as a pipe that nobody reads.
    """
    awaiting, stopped = False, math.inf

    def stop(*_: object) -> None:
        nonlocal stopped, awaiting
        now = time.monotonic()
        interrupts = awaiting or now - stopped >= PATIENCE
        stopped, awaiting = now if interrupts else min(stopped, now), False
        if interrupts:
            raise KeyboardInterrupt

    def guarded(source: Iterator[Item]) -> Iterator[Item]:
        nonlocal awaiting
        while True:
            try:
                awaiting = True
                if stopped < math.inf:
                    raise KeyboardInterrupt
                item = next(source)
            except StopIteration:
                return
            finally:
                awaiting = False
            yield item

    with ExitStack() as stack:
        numbers = [signal.SIGINT, signal.SIGTERM]
        if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as under nohup
            numbers.append(signal.SIGHUP)
        for number in numbers:
            stack.callback(signal.signal, number, signal.signal(number, stop))
        logger, console = logging.getLogger("bev_plugins"), logging.StreamHandler()
        logger.addHandler(console)
        stack.callback(logger.removeHandler, console)
        if sys.stderr.isatty():
            stack.enter_context(logging_redirect_tqdm([logger]))
            items = stack.enter_context(tqdm(items, title, total, unit="frame", mininterval=1, delay=1))
        else:
            items = logged(items, title, total)
        yield guarded(iter(items))


def logged[Item](
    items: Iterable[Item], title: str, total: int | None, clock: Callable[[], float] = time.monotonic
) -> Iterator[Item]:
    """In place of a bar where there is no terminal: a line now and then, ever more rarely."""
    start, due = clock(), LOG_INTERVALS[0]
    for count, item in enumerate(items, 1):
        yield item
        if (elapsed := clock() - start) >= due:
            due = elapsed + min(elapsed, LOG_INTERVALS[1])
            line = tqdm.format_meter(count, total, elapsed, ncols=0, prefix=title, unit="frame")
            logging.getLogger("bev_plugins").warning(line)
