"""From the timestamps that recorders write to the times at which the pictures were taken."""

import math
from itertools import pairwise

import numpy as np
from scipy.optimize import brentq, isotonic_regression

REORDERING = 32  # packets: no codec shows a picture further than this from where it is stored
BURST_GAP = 0.012  # seconds between pictures that were delivered together
HIGHEST_STATED_RATE = 250.0  # above it, a stated rate is only the resolution of the timestamps
LARGEST_DRIFT = 0.5  # seconds by which evening out the times may stretch any part of a recording


def continuous(stamps: np.ndarray, step: float) -> np.ndarray:
    """(N,) seconds of packets in stored order, with none missing (NaN) or stray, and no jump back.

    `step` is the seconds between pictures, for use where fewer than two have a timestamp.
    """
    order = np.arange(len(stamps))
    padded = np.pad(stamps, REORDERING, constant_values=(-np.inf, np.inf))
    before, after = padded[: len(stamps)], padded[2 * REORDERING :]
    known = order[~(np.isnan(stamps) | ((before < after) & ((stamps < before) | (stamps > after))))]
    if len(known) < 2:
        return order * step
    stamps, earlier = stamps[known], np.r_[np.full(REORDERING, -np.inf), stamps[known]][: len(known)]
    step = float(np.median(np.diff(np.sort(stamps)) / np.diff(known))) or step
    jumps = np.flatnonzero((np.diff(stamps) < -REORDERING * step) & (stamps < earlier)[1:]) + 1
    runs = np.split(stamps, jumps)
    for last, run in pairwise(runs):
        run += last.max() + step - run[:REORDERING].min()
    # A packet with no timestamp follows the last that has one, rather than float in a pause.
    latest = (np.searchsorted(known, order, "right") - 1).clip(0)
    return np.minimum(
        stamps[latest] + (order - known[latest]) * step, np.interp(order, known, stamps, right=np.inf)
    )


def fit_clock(stamps: np.ndarray, stated_rate: float) -> tuple[np.ndarray, float]:
    """Each picture's seconds from the first, and a rate at which every picture has a frame of its own.

    Args:
        stamps: (N,) ascending seconds. Bursts are spread out, jitter is evened out, and pauses stay.
        stated_rate: Frames a second as the file has it, or 0. It is more exact, where it is true at all.
    """
    if len(stamps) < 2 or stamps[0] == stamps[-1]:
        rate = stated_rate or 1.0
        return np.arange(len(stamps)) / rate, rate
    times = _without_bursts(stamps - stamps[0], stated_rate)
    rate = _rate(times, stated_rate)
    times = _spaced(times, np.full(len(times) - 1, 1 / rate))
    return times - times[0], rate


def durations(times: np.ndarray, step: float, shortest_pause: float) -> np.ndarray:
    """The seconds that each of (N,) ascending moments stands for: the time since the one before.

    A pause is not time spent anywhere, so the moment after one stands for the usual interval. An interval
    over `shortest_pause` is a pause, unless it is the regular one, as in a time lapse.
    """
    gaps = np.diff(times)
    if not len(gaps):
        return np.full(len(times), step)
    usual = float(np.percentile(gaps, 50, method="lower"))
    if usual > shortest_pause and np.mean(abs(gaps / usual - 1) < 0.2) <= 0.5:
        usual = step
    return np.r_[step, np.where(gaps > max(shortest_pause, 2 * usual), usual, gaps)]


def _without_bursts(times: np.ndarray, stated_rate: float) -> np.ndarray:
    """Pictures that share a moment get the usual interval, out of the wait that came before or after them."""
    gaps = np.diff(times)
    together = gaps < min(BURST_GAP, 0.5 / stated_rate if 0 < stated_rate <= HIGHEST_STATED_RATE else 1)
    starts = np.flatnonzero(np.r_[True, ~together])
    if len(starts) < 2 or not together.any():
        return times
    spans, counts = np.diff(times[starts]), np.diff(starts)
    if np.median(counts) == 1:
        step = _usual_step(spans / counts)
    else:  # the sizes of bursts and the waits between them vary, and only their sums agree
        running = spans < 5 * np.median(spans)
        step = spans[running].sum() / counts[running].sum()
    if abs(step * stated_rate - 1) < 0.03:
        step = 1 / stated_rate
    return _spaced(times, np.where(together, step, gaps.clip(max=step)))


def _rate(times: np.ndarray, stated: float) -> float:
    """The usual rate, or a higher one if the recording keeps that up for a while."""

    def lead(rate: float) -> float:
        """The most frames by which the pictures of any stretch get ahead of that rate."""
        lag = times * rate - np.arange(len(times))
        return float((np.maximum.accumulate(lag) - lag).max())

    gaps = np.diff(times)
    usual = 1 / _usual_step(gaps)
    for rate in [stated] * (abs(stated / usual - 1) < 0.01) + [round(usual, 3) or usual]:
        if lead(rate) <= max(1, LARGEST_DRIFT * rate):
            return rate
    needed = brentq(lambda rate: lead(rate) - 0.5, rate, 1 / max(gaps[gaps > 0].min(), 1e-9))
    return stated if needed <= stated <= 1.25 * needed else math.ceil(needed * 1000) / 1000


def _usual_step(gaps: np.ndarray) -> float:
    """Their mean, apart from pauses and lost pictures."""
    return float(gaps[gaps < 1.75 * np.median(gaps[gaps > 0])].mean())


def _spaced(times: np.ndarray, least_gaps: np.ndarray) -> np.ndarray:
    """The (N,) times nearest to these that are at least (N - 1,) `least_gaps` apart."""
    packed = np.r_[0, np.cumsum(least_gaps)]
    return isotonic_regression(times - packed).x + packed
