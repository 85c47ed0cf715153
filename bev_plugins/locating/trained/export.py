"""Writing a model as one ONNX file, with its rig and its threshold inside."""

import json
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from ...engine.checkpoint import describe_site
from ...errors import InputError, require_extra
from ...files import replacing
from ...frames import spread_evenly
from ...scene import Scene
from .exported import BLANK_CHECKSUM, CHECKSUM_KEY, METADATA_KEY, ONNX_FORMAT_VERSION, sealed
from .loading import read_model
from .predictor import Network, Predictor, images_of
from .quantization import quantize

CALIBRATION_FRAMES = 16


def export_model(model: Path, out: Path, scene: Scene | None = None, int8: bool = False) -> None:
    """Exports for the scene's cameras and ground, or else the model's own. `int8` needs a scene."""
    if int8 and not scene:
        raise InputError("int8 is calibrated on your own frames. Give their scene file with --scene.")
    predictor = read_model(model, "cpu")
    if scene:
        predictor = replace(predictor, cameras=predictor.arrange(scene.cameras), ground=scene.ground)
    else:
        predictor.require_own_cameras()
    batches = _calibration_batches(predictor, scene) if scene and int8 else None
    write_onnx(predictor, out, batches)


def write_onnx(predictor: Predictor, out: Path, batches: Iterator[dict[str, Any]] | None = None) -> None:
    """With `batches` to calibrate on, the wide convolutions become int8."""
    onnx, _ = (require_extra(module, "onnx") for module in ("onnx", "onnxscript"))
    detector, blank = predictor.detector, predictor.blank()
    detector.precision, detector.predicts_camera = "float32", False
    network, images = Network(detector).eval(), images_of(blank)
    with torch.no_grad(), _quietly():
        predictor.feature_size = tuple(network.features(images[:1]).shape[2:])
        rig = predictor.rig(blank)
        names: dict[str, Any] = {"input_names": ["images", *rig], "output_names": list(detector.OUTPUTS)}
        program = torch.onnx.export(
            network, (images,), kwargs={"rig": rig}, verbose=False, opset_version=20, **names
        )
        assert program is not None
        graph = program.model_proto
        if batches:
            feeds = ({"images": images_of(batch), **predictor.rig(batch)} for batch in batches)
            graph = quantize(graph, ({name: value.numpy() for name, value in feed.items()} for feed in feeds))
    # An input that is also an initializer has a default, which a caller may override.
    graph.graph.initializer.extend(onnx.numpy_helper.from_array(rig[name].numpy(), name) for name in rig)
    for node in graph.graph.node:
        del node.metadata_props[:]  # stack traces, with this machine's paths
    metadata = {METADATA_KEY: json.dumps(_description(predictor)), CHECKSUM_KEY: BLANK_CHECKSUM}
    onnx.helper.set_model_props(graph, metadata)
    with replacing(out) as draft:
        draft.write_bytes(sealed(graph.SerializeToString()))


def _description(predictor: Predictor) -> dict[str, Any]:
    return {
        "format_version": ONNX_FORMAT_VERSION,
        "model": predictor.config,
        "score_threshold": predictor.threshold,
        "feature_size": predictor.feature_size,
        **describe_site(predictor.input_size, predictor.cameras, predictor.ground, predictor.antialias),
        **predictor.scenery.to_stored(),
    }


def _calibration_batches(predictor: Predictor, scene: Scene) -> Iterator[dict[str, Any]]:
    chosen = set(spread_evenly(scene.frames, CALIBRATION_FRAMES))
    whole = 0
    for instant in scene.instants(chosen):
        if len(instant.images) == len(scene.cameras):
            whole += 1
            images = [instant.images.get(camera.name) for camera in predictor.cameras]
            yield predictor.prepare(images, predictor.cameras, scene.ground)
    if not whole:
        raise InputError(f"{scene.path} has no frame that every camera shows. Check its sources.")


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter and the quantiser advise their own developers at length."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(logging.NOTSET)
