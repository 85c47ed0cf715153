"""Hooks of every training: repeatable steps, and a score threshold chosen with no test frames."""

import hashlib
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from mmengine.dist import all_gather_object, broadcast, get_dist_info
from mmengine.hooks import EMAHook, Hook
from mmengine.runner import Runner

from ...datasets.base import seeded
from ...errors import InputError
from ...evaluation.detection import THRESHOLDS, choose_threshold
from ...evaluation.samples import frame_of
from ...frames import spread_evenly
from ...models.precision import breaks_cpu_bfloat16, in_bfloat16
from ...registry import DATASETS, HOOKS
from ..checkpoint import as_plain_data
from ..dataset_wrappers import unwrapped
from ..running_model import averaged_weights, cameras_of, detector_of

MOST_FRAMES = 300
SEED = 2**31 + 1


@HOOKS.register_module()
class SteadyTrainingHook(Hook):
    """Makes training repeatable, and stops it when the loss diverges."""

    priority = "ABOVE_NORMAL"

    def before_train(self, runner: Runner) -> None:
        detector = detector_of(runner)
        on_cpu = detector.data_preprocessor.device.type == "cpu"
        if on_cpu and in_bfloat16(detector.precision, "cpu") and breaks_cpu_bfloat16(detector):
            detector.precision = "float32"
            runner.logger.warning(
                "Training in float32: bfloat16 needs multiples of 16 channels in dilated layers."
            )

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        """Dropout and the like depend on the step alone, so a resumed run draws what an unbroken one does."""
        seed = int(np.random.SeedSequence([runner.seed, runner.rank, runner.iter]).generate_state(1)[0])
        torch.default_generator.manual_seed(seed)
        if torch.cuda.is_available():
            torch.cuda.manual_seed(seed)

    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        if not outputs["loss"].isfinite():
            frames = ", ".join(str(sample.frame) for sample in data_batch["data_samples"])
            raise InputError(
                f"The loss is not finite in epoch {runner.epoch + 1}, step {batch_idx + 1} (frame {frames}). "
                "Lower optim_wrapper.optimizer.lr."
            )

    def after_train_epoch(self, runner: Runner) -> None:
        """Each process has gathered its own BatchNorm statistics. All go on with those that get saved."""
        for buffer in runner.model.buffers():
            broadcast(buffer)

    def after_val_epoch(self, runner: Runner, metrics: dict[str, Any]) -> None:
        for name in (name for hook in runner.hooks for name in getattr(hook, "key_indicators", ())):
            if name not in (*metrics, "auto"):
                raise InputError(f"Validation gave no {name}. Set save_best to one of {', '.join(metrics)}.")


@HOOKS.register_module()
class ScoreThresholdHook(Hook):
    """Where `model.score_threshold` is "auto", sets the one that gives the best MODA on training frames.

    The frames are augmented afresh, since the model is more confident on those it has learnt.
    It chooses after the last epoch, and before scoring weights from an earlier one, which it refuses to do
    on other frames than they were trained on.
    It uses the dataset's cameras, so that the error of a predicted one does not bias the choice.
    """

    priority = "NORMAL"  # after the statistics are shared, before the checkpoint is saved

    def __init__(self) -> None:
        self._datasets: list[Any] = []  # those of this run's training, with their images in a cache
        self._loaded: dict[str, Any] = {}  # what a checkpoint says of its own training

    def before_train(self, runner: Runner) -> None:
        self._datasets = unwrapped(runner.train_dataloader.dataset)

    def before_train_epoch(self, runner: Runner) -> None:
        detector_of(runner).chosen_threshold.fill_(math.nan)

    def after_train_epoch(self, runner: Runner) -> None:
        if self.is_last_train_epoch(runner):
            self.choose(runner)

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        checkpoint["labels_digest"] = _labels_digest(self._datasets)

    def after_load_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        self._loaded = {key: checkpoint[key] for key in ("labels_digest", "cameras") if key in checkpoint}

    def choose(self, runner: Runner) -> None:
        detector = detector_of(runner)
        if not detector.needs_threshold:
            return
        datasets = self._datasets or self._datasets_of_checkpoint(runner)
        detector.eval()
        with torch.no_grad(), averaged_weights(runner), detector.candidates_above(THRESHOLDS[0]):
            share = [frame for pair in _picks(datasets) for frame in _scored_frames(runner, *pair)]
        frames = [frame for each in all_gather_object(share) for frame in each]
        radius = min(dataset.metainfo["match_radius"] for dataset in datasets)
        threshold = choose_threshold(frames, radius)
        averages = [hook.ema_model.module for hook in runner.hooks if isinstance(hook, EMAHook)]
        for model in (detector, *averages):  # a checkpoint holds the averaged one
            model.chosen_threshold.fill_(threshold)
        runner.logger.info(
            f"Score threshold {detector.score_threshold}, chosen on {len(frames)} training frames"
        )

    after_train = before_val = before_test = choose

    def _datasets_of_checkpoint(self, runner: Runner) -> list[Any]:
        """The config's training data, if the loaded weights were trained on it."""
        datasets = unwrapped(DATASETS.build(runner.cfg.train_dataloader.dataset))
        cameras = as_plain_data([camera.to_dict() for camera in cameras_of(datasets[0])])
        # A checkpoint may have no digest. Its cameras then reveal at least a change of site.
        key, found = (
            ("labels_digest", _labels_digest(datasets))
            if "labels_digest" in self._loaded
            else ("cameras", cameras)
        )
        if self._loaded.get(key, found) != found:
            raise InputError(
                "This checkpoint has no score threshold yet, and was trained on other frames than this "
                "config's. Keep the training options, and name the frames to score with --cfg-options "
                "test_dataloader.dataset.data_root=DIR. Or set model.score_threshold."
            )
        return datasets


def _picks(datasets: Sequence[Any]) -> list[tuple[Any, Sequence[int]]]:
    """Each dataset, and the indices of its share of the frames to choose on."""
    total = sum(map(len, datasets))
    return [
        (each, spread_evenly(range(len(each)), math.ceil(MOST_FRAMES * len(each) / total)))
        for each in datasets
    ]


def _labels_digest(datasets: Sequence[Any]) -> str:
    """Of the picked frames' positions, to the centimetre. It stays the same when the files move."""
    records = (dataset.get_data_info(index) for dataset, indices in _picks(datasets) for index in indices)
    labels = [
        np.rint(100 * each["people"]["positions"]).astype(int).tolist()
        for each in records
        if "people" in each
    ]
    return hashlib.sha256(str(labels).encode()).hexdigest()


def _scored_frames(runner: Runner, dataset: Any, indices: Sequence[int]) -> list[Any]:
    """This process's share of the labelled frames, each with its detections' scores."""
    rank, world_size = get_dist_info()
    sampler = [seeded(index, SEED) for index in indices[rank::world_size]]
    workers = runner.cfg.train_dataloader.get("num_workers", 0)
    loader = runner.build_dataloader({"dataset": dataset, "sampler": sampler, "num_workers": workers})
    area_only = dataset.metainfo.get("area_only", False)
    samples = (sample.to_dict() for batch in loader for sample in detector_of(runner).test_step(batch))
    labelled = ((each, each["pred_instances"]) for each in samples if "gt_instances" in each)
    return [(frame_of(each, found["positions"], area_only), found["scores"]) for each, found in labelled]
