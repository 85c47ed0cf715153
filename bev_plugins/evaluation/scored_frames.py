"""Which frames a result file is to be scored on. It cannot say so itself: a frame with no rows is absent."""

from collections.abc import Set

from ..errors import InputError

# Each benchmark's ground-truth file covers all its frames, and results cover only the test frames.
BENCHMARK_SPLITS = ((range(0, 2000, 5), range(1800, 2000, 5)), (range(400), range(360, 400)))


def infer_frames(labelled: Set[int], detected: Set[int]) -> set[int]:
    """The frames to score, given those in the ground truth and those in the result.

    Labelled frames before the first detection or after the last could be untested or wholly missed, and
    the score depends on which. They are refused, unless the result covers just a benchmark's test frames.
    """
    hint = "START:STOP:STEP"
    for whole, test in BENCHMARK_SPLITS:
        if labelled == set(whole):
            if detected == set(test):
                return set(test)
            hint = f"{test.start}:{test.stop}:{test.step}"
    if detected and labelled and (min(labelled) < min(detected) or max(labelled) > max(detected)):
        raise InputError(
            f"The frames to score are ambiguous: the ground truth has frames {min(labelled)} to "
            f"{max(labelled)}, the result {min(detected)} to {max(detected)}. "
            f"Say which were tested with --frames {hint}."
        )
    return {*labelled, *detected}
