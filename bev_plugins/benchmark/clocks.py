"""Measuring time and memory."""

import re
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from statistics import median
from typing import Any
from unittest.mock import patch

import torch

FEWEST_RUNS = 2


def now() -> float:
    """Milliseconds, once the GPU has caught up."""
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return 1000 * time.perf_counter()


def median_ms(work: Callable[[], object], seconds: float) -> float:
    """Over about `seconds` of runs. One more, and a fifth of that time, go to warming up."""

    def runs(budget: float, fewest: int) -> list[float]:
        times: list[float] = []
        while len(times) < fewest or sum(times) < 1000 * budget:
            start = now()
            work()
            times.append(now() - start)
        return times

    runs(seconds / 5, 1)
    return median(runs(seconds, FEWEST_RUNS))


@contextmanager
def stage_clock(stages: Mapping[str, Sequence[tuple[Any, str]]]) -> Iterator[Counter[str]]:
    """Adds up the milliseconds that each stage spends in its (object, method name) pairs."""
    spent: Any = Counter()

    def timed(stage: str, method: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            start = now()
            result = method(*args, **kwargs)
            spent[stage] += now() - start
            return result

        return call

    with ExitStack() as patches:
        for stage, methods in stages.items():
            for owner, name in methods:
                patches.enter_context(patch.object(owner, name, timed(stage, getattr(owner, name))))
        yield spent


def peak_mb() -> float:
    """The most that this process has held so far: on the GPU if it has used one."""
    if torch.cuda.is_initialized():
        return torch.cuda.max_memory_allocated() / 1e6
    status = Path("/proc/self/status")  # Linux's getrusage would count the parent's peak too
    if status.exists():
        return int(re.findall(r"VmHWM:\s*(\d+)", status.read_text())[0]) * 1024 / 1e6
    return import_module("resource").getrusage(0).ru_maxrss / 1e6
