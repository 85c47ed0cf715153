"""Augmentation that depends on the run's seed, the epoch and the frame, and on nothing else."""

from collections.abc import Iterator

from mmengine.dataset import DefaultSampler

from ..registry import DATA_SAMPLERS


class SeededIndex(int):
    """A dataset index that takes its augmentation's seed along to whichever worker loads it."""

    seed: tuple[int, ...]

    def __sub__(self, start: int) -> "SeededIndex":
        """As ConcatDataset finds the index in one of its datasets."""
        return seeded(int(self) - start, *self.seed)

    def __mod__(self, length: int) -> "SeededIndex":
        """As RepeatDataset does."""
        return seeded(int(self) % length, *self.seed)


def seeded(index: int, *seed: int) -> SeededIndex:
    carrier = SeededIndex(index)
    carrier.seed = (*seed, index)
    return carrier


@DATA_SAMPLERS.register_module()
class SeededSampler(DefaultSampler):
    """MMEngine's sampler, with draws that neither repeat each epoch nor replay after a resume."""

    def __iter__(self) -> Iterator[int]:
        return (seeded(index, self.seed, self.epoch) for index in super().__iter__())
