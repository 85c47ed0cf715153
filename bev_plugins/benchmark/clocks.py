"""Measuring time and memory."""

import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from statistics import median
from typing import Any

import torch
from torch import nn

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
def stage_clock(stages: Mapping[str, Sequence[nn.Module]]) -> Iterator[dict[str, float]]:
    """Adds up the milliseconds that each stage spends in its modules."""
    spent: dict[str, float] = defaultdict(float)

    def add(stage: str, sign: int, *unused: Any) -> None:
        spent[stage] += sign * now()

    with ExitStack() as hooks:
        for stage, modules in stages.items():
            for module in modules:
                hooks.enter_context(module.register_forward_pre_hook(partial(add, stage, -1)))
                hooks.enter_context(module.register_forward_hook(partial(add, stage, 1)))
        yield spent


def peak_mb() -> float:
    """The most that this process has held so far: on the GPU if it has used one."""
    if torch.cuda.is_initialized():
        return torch.cuda.max_memory_allocated() / 1e6
    status = Path("/proc/self/status")  # Linux's getrusage would count the parent's peak too
    if status.exists():
        return int(re.findall(r"VmHWM:\s*(\d+)", status.read_text())[0]) * 1024 / 1e6
    return import_module("resource").getrusage(0).ru_maxrss / 1e6
