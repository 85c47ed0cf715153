"""Pictures of the test frames."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmengine.hooks import Hook
from mmengine.runner import Runner

from ...images import write_image
from ...registry import HOOKS
from ...structures import BEVDataSample
from ...visualization import draw_result, require_display, show
from ..checkpoint import detector_of


@HOOKS.register_module()
class DrawResultsHook(Hook):
    """Saves each picture in `out_dir`, shows it for `wait_time` seconds (0: until a key), or both."""

    def __init__(self, out_dir: str | None = None, wait_time: float | None = None) -> None:
        if wait_time is not None:
            require_display()
        self.out_dir, self.wait_time = out_dir, wait_time

    def after_test_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Sequence[BEVDataSample] = ()
    ) -> None:
        radius = runner.test_dataloader.dataset.metainfo["match_radius"]
        for sample in outputs:
            picture = draw_result(sample, detector_of(runner).view_transformer.grid(sample.ground), radius)
            if self.out_dir:
                write_image(Path(self.out_dir, f"{sample.frame:08d}.jpg"), picture)
            if self.wait_time is not None:
                show(picture, self.wait_time)
