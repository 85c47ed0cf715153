"""From the timestamps that recorders write to the times at which the pictures were taken."""

import math

import numpy as np
from scipy.ndimage import median_filter, uniform_filter1d
from scipy.optimize import brentq, isotonic_regression

REORDERING = 32  # packets: no codec shows a picture further than this from where it is stored
SCATTER = 4  # pictures by which reordering often takes a timestamp back
BURST_GAP = 0.012  # seconds between pictures that were delivered together
HIGHEST_STATED_RATE = 250.0  # above it, a stated rate is only the resolution of the timestamps
LARGEST_DRIFT = 0.5  # seconds by which evening out the times may stretch any part of a recording


def continuous(stamps: np.ndarray, stored: np.ndarray, step: float) -> np.ndarray:
    """(N,) seconds of packets in stored order, with none missing (NaN) or stray, and no jump back.

    Args:
        stored: (N,) seconds at which they are decoded, or NaN. Only a fault makes these go back.
        step: The seconds between pictures, for use where the timestamps do not show them.
    """
    order = np.arange(len(stamps))
    stamps = stamps + _restarts(stored, step)
    padded = np.pad(stamps, REORDERING, constant_values=(-np.inf, np.inf))
    before, after = padded[: len(stamps)], padded[2 * REORDERING :]
    known = order[~(np.isnan(stamps) | ((before < after) & ((stamps < before) | (stamps > after))))]
    if len(known) < 2:
        return order * step
    step = float(np.median(np.diff(np.sort(stamps[known])) / np.diff(known))) or step
    stamps = stamps[known]
    # A packet with no timestamp follows the last that has one, rather than float in a pause.
    latest = (np.searchsorted(known, order, "right") - 1).clip(0)
    return np.minimum(
        stamps[latest] + (order - known[latest]) * step, np.interp(order, known, stamps, right=np.inf)
    )


def is_clock(stamps: np.ndarray) -> bool:
    """Not if they are missing, or random: then they often go back by several times their usual spacing."""
    if len(stamps := stamps[~np.isnan(stamps)]) < 2:
        return len(stamps) == 1
    spacing = 2 * np.ptp(np.percentile(stamps, [25, 75])) / len(stamps)
    return bool(np.mean(np.diff(stamps) < -SCATTER * spacing) <= 0.2)


def _restarts(stored: np.ndarray, step: float) -> np.ndarray:
    """(N,) seconds to add, so that a clock runs on wherever it steps back and stays back.

    A running median of its lead over an even pace keeps such steps, however close, and drops stray values.
    """
    known, added = np.flatnonzero(~np.isnan(stored)), np.zeros(len(stored))
    steps = np.diff(stored[known]) / np.diff(known)
    # Only an even stream leaves packets unstamped, so there a clock that stands still has started again.
    stalled = (steps <= 0) & (np.diff(known) > 1).any()
    if (steps < 0).any() or stalled.any():
        # Where packets come in bursts, only a mean over several shows the pace.
        running = steps[~stalled] if not stalled.all() else np.array([step])
        pace = max(np.median(running), np.median(uniform_filter1d(running, REORDERING // 2)), 0)
        lead = stored[known] - known * pace
        lasting = np.diff(median_filter(lead, 2 * REORDERING + 1, mode="nearest"))
        is_back = stalled | (np.diff(stored[known]) < -pace / 2)
        added[known[1:]] = -np.diff(lead) * (is_back & (lasting < np.diff(lead) / 2))
    return added.cumsum()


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
    is_true = min(abs(stated / usual - 1), abs(stated * gaps.mean() - 1)) < 0.01
    for rate in [stated] * bool(is_true) + [round(usual, 3) or usual]:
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
