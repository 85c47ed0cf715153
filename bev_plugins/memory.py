"""How much memory this process may take, and noticing that it runs out."""

import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

CGROUPS, OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
NEARLY_ALL = 0.85
INTERVAL = 0.05  # seconds, in which a process can fill about 200 MB
# PyTorch, OpenCV and ONNX Runtime have no error class for it.
EXHAUSTED = re.compile(
    r"(can't|cannot|failed to|unable to) allocate|(out of|insufficient) (shared )?memory|bad.alloc"
    r"|killed by signal: Killed",
    re.IGNORECASE,
)


def memory_limit() -> int:
    """Bytes: the machine's, or fewer in a container, a service or a Slurm job."""
    limits = [psutil.virtual_memory().total]
    for line in OWN_CGROUPS.read_text().splitlines() if OWN_CGROUPS.exists() else ():
        group = Path(line.split(":", 2)[2].lstrip("/"))
        for folder in (group, *group.parents):
            for path in (
                CGROUPS / folder / "memory.max",
                CGROUPS / "memory" / folder / "memory.limit_in_bytes",
            ):
                if path.exists() and (limit := path.read_text().strip()).isdecimal():
                    limits.append(int(limit))
    return min(limits)


def is_out_of_memory(error: Exception) -> bool:
    return isinstance(error, MemoryError) or bool(EXHAUSTED.search(str(error)))


@contextmanager
def watching_memory(warn: Callable[[int], object]) -> Iterator[None]:
    """Calls `warn` once, with the bytes that this process holds, when they are nearly all that it can get.

    Linux seldom refuses memory. It kills the process instead, and then nothing can be said.
    """
    process, limit, done = psutil.Process(), memory_limit(), threading.Event()

    def watch() -> None:
        while not done.wait(INTERVAL):
            held = process.memory_info().rss
            if held > NEARLY_ALL * min(limit, held + psutil.virtual_memory().available):
                warn(held)
                return

    threading.Thread(target=watch, name="memory", daemon=True).start()
    try:
        yield
    finally:
        done.set()
