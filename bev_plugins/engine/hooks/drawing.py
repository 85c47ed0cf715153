"""Pictures of the test frames."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmengine.hooks import Hook
from mmengine.runner import Runner

from ...evaluation.result_files import picture_name
from ...images import write_image
from ...registry import HOOKS
from ...structures import BEVDataSample
from ...visualization import draw_result, require_display, show
from ..dataset_wrappers import unwrapped
from ..running_model import detector_of


@HOOKS.register_module()
class DrawResultsHook(Hook):
    """Saves each picture in `out_dir`, shows it for `wait_time` seconds (0: until a key), or both.

    Files are `FRAME.jpg`, or `SEQUENCE_FRAME.jpg` where the test set has several sequences.
    """

    def __init__(self, out_dir: str | None = None, wait_time: float | None = None) -> None:
        if wait_time is not None:
            require_display()
        self.out_dir, self.wait_time = out_dir, wait_time

    def before_test(self, runner: Runner) -> None:
        dataset, detector = runner.test_dataloader.dataset, detector_of(runner)
        self.several = len(_sequences(dataset)) > 1
        if hasattr(detector, "keep_attention"):
            detector.keep_attention = True

    def after_test_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Sequence[BEVDataSample] = ()
    ) -> None:
        metainfo, detector = runner.test_dataloader.dataset.metainfo, detector_of(runner)
        for sample in outputs:
            grid = detector.view_transformer.grid(sample.ground) if "pred_heatmap" in sample else None
            rules = metainfo["match_radius"], metainfo.get("area_only", False), metainfo.get("camera_source")
            picture = draw_result(sample, grid, *rules)
            if self.out_dir:
                name = picture_name(sample.sequence, sample.frame, self.several)
                write_image(Path(self.out_dir, name), picture)
            if self.wait_time is not None:
                show(picture, self.wait_time)


def _sequences(dataset: Any) -> set[str]:
    """From `data_list`, since `get_data_info` would copy each record, and may fit its camera."""
    return {record["sequence"] for each in unwrapped(dataset) for record in each.data_list}
