"""Warnings that come while a progress bar is shown."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm


class _AboveTheBar(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tqdm.write(self.format(record), sys.stderr)


@contextmanager
def warnings_above_the_bar() -> Iterator[None]:
    """Each of the package's warnings gets a line of its own."""
    logger, handler = logging.getLogger("bev_plugins"), _AboveTheBar()
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
