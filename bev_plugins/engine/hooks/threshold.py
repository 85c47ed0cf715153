"""Choosing the score threshold, with no test frames."""

import math
from unittest.mock import patch

import torch
from mmengine.dist import all_gather_object, get_dist_info
from mmengine.hooks import Hook
from mmengine.runner import Runner

from ...datasets.sampler import seeded
from ...evaluation.samples import frame_of
from ...evaluation.threshold import THRESHOLDS, choose_threshold
from ...frames import spread_evenly
from ...registry import DATASETS, HOOKS
from ..running_model import averaged_weights, detector_of

MOST_FRAMES = 300
SEED = 2**31 + 1


@HOOKS.register_module()
class ScoreThresholdHook(Hook):
    """Where `model.score_threshold` is "auto", sets the one that gives the best MODA on training frames.

    The frames are augmented afresh, since the model is surer of those it has learnt than of new ones.
    It chooses after the last epoch, and before scoring weights from an earlier one.
    It uses the dataset's cameras, so that the error of a predicted one does not sway the choice.
    """

    priority = "NORMAL"  # after the statistics are shared, before the checkpoint is saved

    def before_train_epoch(self, runner: Runner) -> None:
        detector_of(runner).chosen_threshold.fill_(math.nan)

    def after_train_epoch(self, runner: Runner) -> None:
        if self.is_last_train_epoch(runner):
            self.choose(runner)

    def choose(self, runner: Runner) -> None:
        detector = detector_of(runner)
        if not detector.needs_threshold:
            return
        trained = not isinstance(runner._train_loop, dict)  # and so has its images in a cache
        dataset = (
            runner.train_dataloader.dataset
            if trained
            else DATASETS.build(runner.cfg.train_dataloader.dataset)
        )
        picks = spread_evenly(range(len(dataset)), MOST_FRAMES)
        rank, world_size = get_dist_info()
        sampler = [seeded(index, SEED) for index in picks[rank::world_size]]
        workers = runner.cfg.train_dataloader.get("num_workers", 0)
        loader = runner.build_dataloader({"dataset": dataset, "sampler": sampler, "num_workers": workers})
        area_only = dataset.metainfo.get("area_only", False)
        detector.eval()
        with (
            torch.no_grad(),
            averaged_weights(runner),
            patch.object(detector, "fixed_threshold", THRESHOLDS[0]),
            patch.object(detector, "predicts_camera", False),
        ):
            samples = (sample.to_dict() for batch in loader for sample in detector.test_step(batch))
            labelled = ((each, each["pred_instances"]) for each in samples if "gt_instances" in each)
            frames = [
                (frame_of(each, found["positions"], area_only), found["scores"]) for each, found in labelled
            ]
        frames = [frame for share in all_gather_object(frames) for frame in share]
        detector.chosen_threshold.fill_(choose_threshold(frames, dataset.metainfo["match_radius"]))
        runner.logger.info(
            f"Score threshold {detector.score_threshold}, chosen on {len(frames)} training frames"
        )

    after_train = before_val = before_test = choose
