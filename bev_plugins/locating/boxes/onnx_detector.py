"""People's boxes from an ONNX file, in the layouts that the usual exporters write."""

import ast
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ...errors import InputError, require_extra
from .conventions import (
    CONFIG_NAMES,
    LOWEST_SCORE,
    USE_A_FUNCTION,
    Detector,
    blaming,
    canvas_size,
    corners,
    digest,
    letterboxed,
    person_classes,
    query_boxes,
    read_config,
    resized,
    scored,
    takes_any_size,
)

# The strides of YOLO's feature maps. Version 5 has three candidates in each cell, and later ones have one.
PYRAMIDS = ((8, 16, 32), (8, 16, 32, 64), (4, 8, 16, 32))
OVERLAP_V5, OVERLAP_V8 = 0.45, 0.7  # the IoU from which each suppresses the weaker box
RT_DETR_SIZE = (640, 640)
TYPES = {"tensor(float16)": np.float16, "tensor(int64)": np.int64, "tensor(bool)": bool}


class OnnxDetector(Detector):
    """Tells the layout by the names and shapes of the inputs and outputs, and refuses any other."""

    def __init__(self, path: Path, device: str | None) -> None:
        onnx = require_extra("onnx", "onnx")
        with blaming(path, "read", "Export or copy it again."):
            model = onnx.load(path, "protobuf", load_external_data=False)
            self.metadata = {each.key: each.value for each in model.metadata_props}
            names = ast.literal_eval(self.metadata.get("names", "{}"))
        folder = path.absolute().parent
        folder = (
            folder.parent if folder.name == "onnx" and not (folder / CONFIG_NAMES[0]).exists() else folder
        )
        self.names = names if isinstance(names, dict) else dict(enumerate(names))
        self.names = self.names or read_config(folder / CONFIG_NAMES[0]).get("id2label", {})
        self.path, self.device, weights = path, device, model.graph.initializer
        parts = {each.value for tensor in weights for each in tensor.external_data if each.key == "location"}
        self.fingerprint = digest(
            [path, *(path.parent / name for name in sorted(parts)), *(folder / name for name in CONFIG_NAMES)]
        )

        constants = {each.name for each in weights}
        inputs = {
            each.name: [side.dim_value for side in each.type.tensor_type.shape.dim]  # 0 where it is free
            for each in model.graph.input
            if each.name not in constants
        }
        outputs = [each.name for each in model.graph.output]
        self.layout = f"inputs {', '.join(inputs)} and outputs {', '.join(outputs)}"
        shape, extras = next(iter(inputs.values()), []), list(inputs)[1:]
        if len(shape) != 4 or shape[1] not in (0, 3):
            raise self._unknown(f"a picture of shape {shape}")
        self.fixed = (shape[2], shape[3]) if all(shape[2:]) else None
        maker = (self.metadata.get("head", "") + self.metadata.get("description", "")).lower()

        if extras == ["orig_target_sizes"] and {"labels", "boxes", "scores"} <= {*outputs}:
            heads = (each.dims[0] for each in weights if "score_head" in each.name and len(each.dims) == 1)
            self.people = person_classes(self.names, next(heads, None), path)
            self._read = self._rt_detr
        elif extras in ([], ["pixel_mask"]) and {"logits", "pred_boxes"} <= {*outputs}:
            self.preprocessing = read_config(folder / CONFIG_NAMES[1])
            if not (self.names and self.preprocessing):
                raise InputError(
                    f"{path} needs its model's {' and '.join(CONFIG_NAMES)}. Put them beside it."
                )
            self.scales = not self.fixed and takes_any_size(self.preprocessing)
            self._read = self._queries
        elif extras or self.metadata.get("task", "detect") not in ("detect", "segment", "pose"):
            raise self._unknown(self.metadata.get("task"))
        elif "rtdetr" in maker.replace("-", ""):
            self._read = self._ultralytics_rt_detr
        elif len(outputs) == 1 or self.names:  # after the first output come masks
            self.scales, self._read = not self.fixed, self._yolo
        else:
            raise self._unknown()

    def detect(self, image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        return self._read(image, size)

    def _yolo(self, image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        stride = int(self.metadata.get("stride", 64))
        height, width = self.fixed or (-(-side // stride) * stride for side in size)
        canvas, factors = letterboxed(image, (height, width))
        rows, *_ = self._run(canvas / 255).values()
        cells = [sum((height // each) * (width // each) for each in strides) for strides in PYRAMIDS]
        if rows.ndim != 2 or rows.shape[1] < 6:
            raise self._unknown(f"a result of shape {rows.shape}")
        if rows.shape[1] in cells:
            boxes, scores = _suppressed(rows[:4].T, self._person_scores(rows[4:].T), OVERLAP_V8)
        elif len(rows) / 3 in cells:
            boxes, scores = _suppressed(
                rows[:, :4], rows[:, 4] * self._person_scores(rows[:, 5:]), OVERLAP_V5
            )
        elif self._is_classified(rows) and not 0 < rows[:, :4].max(initial=0) <= 1:
            boxes, scores = rows[:, :4], rows[:, 4] * np.isin(rows[:, 5], self._people())
        else:
            raise self._unknown(f"a result of shape {rows.shape}")
        return scored(boxes / (width, height, width, height), scores) * factors

    def _ultralytics_rt_detr(self, image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        rows, *_ = self._run(resized(image, self.fixed or RT_DETR_SIZE) / 255).values()
        if self._is_classified(rows):
            return scored(corners(rows), rows[:, 4] * np.isin(rows[:, 5], self._people()))
        return scored(corners(rows), self._person_scores(rows[:, 4:]))

    def _rt_detr(self, image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        height, width = size = self.fixed or RT_DETR_SIZE
        found = self._run(resized(image, size) / 255, orig_target_sizes=[width, height])
        scores = found["scores"] * np.isin(found["labels"], self.people)
        return scored(found["boxes"] / (width, height, width, height), scores)

    def _queries(self, image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        settings, factors = self.preprocessing, np.ones(5)
        with blaming(self.path, "prepare a picture for", f"Check its {CONFIG_NAMES[1]}."):
            if canvas := canvas_size(settings):
                image, factors = letterboxed(image, self.fixed or canvas)
            elif self.scales:
                image = resized(image, size)
            else:
                image = resized(image, self.fixed or (settings["size"]["height"], settings["size"]["width"]))
            pixels = (
                image * settings.get("rescale_factor", 1 / 255) if settings.get("do_rescale", True) else image
            )
            if settings["do_normalize"]:
                pixels = (pixels - settings["image_mean"]) / settings["image_std"]
        mask = next((each.shape[1:] for each in self._session.get_inputs()[1:]), [None])
        mask = mask if all(isinstance(side, int) for side in mask) else image.shape[:2]
        found = self._run(pixels, pixel_mask=np.ones(mask))
        return query_boxes(found["logits"], found["pred_boxes"], self.names, self.path) * factors

    def _people(self, count: int | None = None) -> list[int]:
        return person_classes(self.names, len(self.names) if count is None else count, self.path)

    def _person_scores(self, columns: np.ndarray) -> np.ndarray:
        """(N,) from a column for each class, which masks or keypoints may follow."""
        has_more = self.metadata.get("task") in ("segment", "pose")
        people = self._people(None if has_more else columns.shape[1])
        if max(people) >= columns.shape[1]:
            raise self._unknown(f"{columns.shape[1]} classes, and people named as number {max(people)}")
        scores = columns[:, people].max(1)
        if ((scores < 0) | (scores > 1)).any():
            raise self._unknown("scores outside 0 to 1")
        return scores

    def _is_classified(self, rows: np.ndarray) -> bool:
        """Whether each row is a box, its score and its class."""
        fits = rows.shape[1] == 6 or (rows.shape[1] > 6 and self.metadata.get("task") in ("segment", "pose"))
        return fits and bool(((rows[:, 5] % 1 == 0) & (rows[:, 4] >= 0) & (rows[:, 4] <= 1)).all())

    def _run(self, pixels: np.ndarray, **others: Any) -> dict[str, np.ndarray]:
        """The outputs for one (H, W, 3) picture, without the batch's axis."""
        inputs, names = self._session.get_inputs(), [each.name for each in self._session.get_outputs()]
        values = {inputs[0].name: pixels.transpose(2, 0, 1), **others}
        feed = {each.name: np.array([values[each.name]], TYPES.get(each.type, np.float32)) for each in inputs}
        with blaming(self.path, "run", USE_A_FUNCTION):
            found = self._session.run(names, feed)
        if any(np.shape(each)[:1] != (1,) for each in found):
            raise self._unknown(f"a result of shape {np.shape(found[0])}")
        return {name: each[0].astype(np.float32) for name, each in zip(names, found, strict=True)}

    @cached_property
    def _session(self) -> Any:
        import torch

        runtime = require_extra("onnxruntime", "onnx")
        options, device = runtime.SessionOptions(), torch.device(self.device or "cuda")
        options.intra_op_num_threads, options.log_severity_level = torch.get_num_threads(), 4
        # The decoders need the cores.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        providers: list[Any] = ["CPUExecutionProvider"]
        if device.type == "cuda" and "CUDAExecutionProvider" in runtime.get_available_providers():
            providers.insert(0, ("CUDAExecutionProvider", {"device_id": device.index or 0}))
        with blaming(self.path, "load", "Export or copy it again."):
            return runtime.InferenceSession(self.path, options, providers)

    def _unknown(self, detail: str | None = None) -> InputError:
        return InputError(f"{self.path} has an unknown layout ({detail or self.layout}). {USE_A_FUNCTION}")


def _suppressed(boxes: np.ndarray, scores: np.ndarray, overlap: float) -> tuple[np.ndarray, np.ndarray]:
    """The corners and scores of the best of each cluster, from (N, 4) centres and sizes."""
    edges = corners(boxes)
    kept = list(cv2.dnn.NMSBoxes(np.hstack([edges[:, :2], boxes[:, 2:]]), scores, LOWEST_SCORE, overlap))
    return edges[kept], scores[kept]
