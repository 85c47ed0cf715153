"""The timed work. Each function is meant for a process of its own, whose peak memory it reports."""

from collections.abc import Callable
from functools import partial
from itertools import count, cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from mmengine import Config
from mmengine.dataset import Compose, pseudo_collate
from mmengine.optim import build_optim_wrapper
from mmengine.registry import init_default_scope
from mmengine.utils import import_modules_from_strings

from ..datasets.transforms import decoded_record
from ..engine.checkpoint import as_plain_data
from ..engine.dataset_wrappers import first_dataset_config
from ..engine.runner import compile_parts
from ..footage import Instant, Origin
from ..geometry import View
from ..images import read_image, write_image
from ..locating.trained.export import write_onnx
from ..locating.trained.loading import load_model, on_device
from ..locating.trained.locator import TrainedLocator
from ..locating.trained.predictor import Predictor
from ..locating.trained.stored_parts import build_stored
from ..tracking import PointTracker
from .clocks import median_ms, now, peak_mb, stage_clock
from .workload import Workload

CELLS_PER_PERSON = 20  # that pass a trained model's threshold
STAGES = {
    "backbone": ("backbone", "neck"),
    "pose net": ("pose_net",),
    "attention": ("reducer", "attention"),
    "warp": ("view_transformer", "fusion"),
    "ground net": ("encoder", "head", "bev_branch.encoder"),
    "image branch": ("image_branch.encoder", "image_branch"),
}


def time_prediction(cfg: Config, load: Workload, seconds: float, baseline: bool) -> dict[str, Any]:
    predictor = _random_model(cfg, load)
    if baseline:
        _untune(predictor.detector)
    else:
        predictor.freeze()
    return _time_prediction(predictor, load, seconds, stages=not baseline)


def time_training(cfg: Config, load: Workload, seconds: float, baseline: bool) -> dict[str, float]:
    predictor = _random_model(cfg, load)
    if baseline:
        _untune(predictor.detector)
    else:
        compile_parts(predictor.detector, cfg.get("compile"))
    step = _training_step(cfg, load, predictor)
    return {"train_step_ms": median_ms(step, seconds), "train_peak_mb": peak_mb()}


def export(cfg: Config, load: Workload, path: Path, int8: bool) -> None:
    predictor = _random_model(cfg, load, "cpu")
    batches = iter([predictor.prepare(load.images, load.cameras, load.ground)]) if int8 else None
    write_onnx(predictor, path, batches)


def time_export(cfg: Config, load: Workload, path: Path, seconds: float) -> dict[str, Any]:
    import_modules_from_strings(**cfg.custom_imports)
    return _time_prediction(load_model(path), load, seconds, stages=False)


def time_around_model(load: Workload, seconds: float) -> dict[str, float]:
    """Milliseconds a frame, to decode its PNG files one after another, and to track its people."""
    with TemporaryDirectory() as folder:
        paths = [Path(folder, f"{index}.png") for index in range(len(load.images))]
        for path, image in zip(paths, load.images, strict=True):
            write_image(path, image)
        decode = median_ms(lambda: [read_image(path) for path in paths], seconds)
    frames = [(crowd.positions, crowd.time, None) for crowd in load.crowds]
    return {
        "decode": decode,
        "tracking": median_ms(partial(PointTracker().link, frames), seconds) / len(frames),
    }


def _random_model(cfg: Config, load: Workload, device: str | None = None) -> Predictor:
    import_modules_from_strings(**cfg.custom_imports)
    init_default_scope(cfg.default_scope)
    torch.manual_seed(0)
    if "num_views" in cfg.model.get("encoder", {}):
        cfg.model.encoder.num_views = len(load.cameras)
    config, size = as_plain_data(cfg.model), first_dataset_config(cfg.test_dataloader)["input_size"]
    detector = on_device(build_stored(config, Path(cfg.filename)), device).eval()
    return Predictor(cfg.filename, detector, config, size, load.cameras, load.ground)


def _untune(detector: Any) -> None:
    """As untuned code has it: float32, PyTorch's default memory layout, and nothing recomputed."""
    detector.precision = "float32"
    for name, part in detector.named_modules():
        if name.endswith("backbone"):
            part.register_forward_pre_hook(lambda _, inputs: inputs[0].contiguous())
    detector.backbone.recompute_stem = False
    for weight in detector.parameters():
        weight.data = weight.data.contiguous()


def _time_prediction(predictor: Predictor, load: Workload, seconds: float, stages: bool) -> dict[str, Any]:
    def locate() -> Any:
        return predictor.predict(predictor.prepare(load.images, load.cameras, load.ground))

    # Random weights find nobody, so the threshold is set to let the crowd's share of the scores through.
    predictor.threshold = 0.0 if predictor.single_camera else 0.999
    found, people = locate(), len(load.crowds[0].positions)
    scores = found.pred_instances.scores if predictor.single_camera else found.pred_heatmap.ravel()
    passing = people * (1 if predictor.single_camera else CELLS_PER_PERSON)
    cut = np.sort(scores)[-passing - 1] if passing < len(scores) else 0
    predictor.threshold = float(np.clip(cut, 0, 0.999))
    figures: dict[str, Any] = {"frame_ms": median_ms(locate, seconds), "peak_mb": peak_mb()}
    if stages:
        images = {camera.name: image for camera, image in zip(load.cameras, load.images, strict=True)}
        recorded = Instant(0, 0.0, images, origins=dict.fromkeys(images, Origin("", 0.0)))
        results = TrainedLocator(predictor, load.cameras, load.ground).stream(recorded for _ in count())
        figures["stream_ms"] = median_ms(partial(next, results), seconds / 2)
        figures["stages_ms"] = _time_stages(predictor, load, seconds / 2)
    return figures


def _time_stages(predictor: Predictor, load: Workload, seconds: float) -> dict[str, float]:
    detector, modules = predictor.detector, dict(predictor.detector.named_modules())
    prepare = partial(predictor.prepare, load.images, load.cameras, load.ground)
    stages = {stage: [modules[name] for name in names if name in modules] for stage, names in STAGES.items()}
    with stage_clock(stages) as spent:
        runs, end = 0, now() + 1000 * seconds
        while not runs or now() < end:
            predictor.predict(prepare())
            runs += 1
    with torch.inference_mode():
        batch = detector.data_preprocessor(prepare())
        outputs = detector(**batch, mode="tensor")
        return {
            "preprocess": median_ms(lambda: detector.data_preprocessor(prepare()), seconds / 10),
            **{stage: spent[stage] / runs for stage in stages if stage in spent},
            "positions": median_ms(partial(detector.decode, outputs, batch["data_samples"]), seconds / 10),
        }


def _training_step(cfg: Config, load: Workload, predictor: Predictor) -> Callable[[], object]:
    """On one frame with all of its views, augmented beforehand as a loader's workers would."""
    reader = first_dataset_config(cfg.train_dataloader)
    pipeline = Compose(
        [step for step in reader["pipeline"] if step["type"] not in ("LoadViews", "RandomDropViews")]
    )
    record = decoded_record(tuple(map(View.of, load.cameras)), load.images, load.ground, predictor.input_size)
    record["people"] = {"positions": load.crowds[0].positions}
    batches = cycle(
        [pseudo_collate([pipeline(record | {"rng": np.random.default_rng(seed)})]) for seed in range(3)]
    )
    detector = predictor.detector
    detector.train()
    cfg.optim_wrapper.optimizer.lr = 1e-6  # random weights with no warm-up could diverge
    optimiser = build_optim_wrapper(detector, cfg.optim_wrapper)
    return lambda: detector.train_step(next(batches), optimiser)
