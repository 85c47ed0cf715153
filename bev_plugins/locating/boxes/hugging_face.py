"""Models as Hugging Face stores them. DETR-50 runs on our own port, and any other through `transformers`."""

import re
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError, require_extra
from .conventions import (
    CONFIG_NAMES,
    USE_A_FUNCTION,
    Detector,
    blaming,
    canvas_size,
    digest,
    has_names,
    letterboxed,
    query_boxes,
    read_config,
    resized,
    takes_any_size,
)

DEFAULT_DETECTOR = "hf://facebook/detr-resnet-50@1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b"
WEIGHTS_NAMES = ("model.safetensors", "model-*.safetensors", "pytorch_model.bin")  # in order of preference
# What our port computes. A config that leaves a setting out has this value.
DETR_50 = {
    "model_type": "detr",
    "backbone": "resnet50",
    "use_timm_backbone": True,
    "dilation": False,
    "output_stride": 32,
    "position_embedding_type": "sine",
    "activation_function": "relu",
    "num_queries": 100,
    "d_model": 256,
    **{f"{part}_layers": 6 for part in ("encoder", "decoder")},
    **{f"{part}_attention_heads": 8 for part in ("encoder", "decoder")},
    **{f"{part}_ffn_dim": 2048 for part in ("encoder", "decoder")},
}


class HuggingFaceDetector(Detector):
    """From `hf://OWNER/NAME[@REVISION]`, a folder, or a file of weights."""

    def __init__(self, source: str | Path, device: str | None) -> None:
        self.source, self.device = source, device
        if isinstance(source, Path):
            self._weights  # noqa: B018 (refuses a folder without any)

    @cached_property
    def fingerprint(self) -> str:  # type: ignore[override]
        if isinstance(self.source, Path):
            folder = self._weights[0].parent
            return digest([*self._weights, *(folder / name for name in CONFIG_NAMES)])
        if re.search(r"@[0-9a-f]{40}$", self.source):
            return self.source
        return f"{self.source.partition('@')[0]}@{self._weights[0].parent.name}"

    @cached_property
    def scales(self) -> bool:  # type: ignore[override]
        return self._is_detr_50 or takes_any_size(self._configs[1])

    def detect(self, image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        if self._is_detr_50:
            return self._port(resized(image, size))
        import torch

        (model, processor), factors, options = self._transformers, np.ones(5), {}
        if canvas := canvas_size(self._configs[1]):
            # Padded here, so that the boxes are known to be fractions of the canvas.
            image, factors = letterboxed(image, canvas)
        elif self.scales:
            options["size"] = {"shortest_edge": min(size), "longest_edge": max(size)}
        with blaming(self.source, "run", USE_A_FUNCTION), torch.inference_mode():
            inputs = processor(
                image.copy(), input_data_format="channels_last", return_tensors="pt", **options
            )
            found = model(pixel_values=inputs["pixel_values"].to(model.device))
            logits, boxes = (each[0].cpu().numpy() for each in (found.logits, found.pred_boxes))
        return query_boxes(logits, boxes, model.config.id2label, self.source) * factors

    @cached_property
    def _weights(self) -> list[Path]:
        """The files of the weights, downloaded if need be."""
        if self.source == DEFAULT_DETECTOR:
            from ...models.weights import find_weights

            return [find_weights(DEFAULT_DETECTOR, "pass it with --detector FILE")]
        if isinstance(self.source, Path) and self.source.is_file():
            return [self.source]
        for pattern in WEIGHTS_NAMES:
            folder = self.source if isinstance(self.source, Path) else _download(self.source, pattern)
            if files := sorted(folder.glob(pattern)):
                return files
        raise InputError(f"{self.source} has no model.safetensors. Give a model's folder, or its ONNX file.")

    @cached_property
    def _configs(self) -> list[dict[str, Any]]:
        """The model's and the preprocessor's. They describe only weights that have the standard name."""
        first = self._weights[0]
        described = any(first.match(pattern) for pattern in WEIGHTS_NAMES)
        return [read_config(first.with_name(name)) if described else {} for name in CONFIG_NAMES]

    @cached_property
    def _is_detr_50(self) -> bool:
        if self.source == DEFAULT_DETECTOR or "model_type" not in (config := self._configs[0]):
            return True
        backbone = config.get("backbone_config") or {"model_type": "timm_backbone"}
        parts = config, backbone | {"model_type": "detr"}, config.get("backbone_kwargs") or {}
        names = config.get("id2label", {})
        return (
            all(part.get(key) in (None, value) for part in parts for key, value in DETR_50.items())
            and backbone.get("model_type") == "timm_backbone"
            and len(self._weights) == 1
            and len(names) == 91
            and (names.get("1") == "person" or not has_names(names))
        )

    @cached_property
    def _port(self) -> Any:
        from .detr import PersonDetector

        return PersonDetector(self._weights[0], self.device)

    @cached_property
    def _transformers(self) -> tuple[Any, Any]:
        """The model and its image processor."""
        from ...models.precision import default_device

        *_, library = (require_extra(name, "transformers") for name in ("timm", "transformers"))
        folder, options = self._weights[0].parent, {"trust_remote_code": False}
        if not self._configs[1]:
            raise InputError(f"{self.source} has no {CONFIG_NAMES[1]}. Save its image processor there too.")
        with blaming(self.source, "load", USE_A_FUNCTION):
            model, report = library.AutoModelForObjectDetection.from_pretrained(
                folder, dtype="float32", output_loading_info=True, **options
            )
            processor = library.AutoImageProcessor.from_pretrained(folder, **options)
        if missing := sorted(report["missing_keys"]):  # transformers would leave them random
            raise InputError(f"{self.source} has no weights for {missing[0]}. Give a whole trained detector.")
        return model.to(self.device or default_device()), processor


def _download(source: str, pattern: str) -> Path:
    """The folder of the model's commit, with its configs and any weights of that name."""
    from huggingface_hub import snapshot_download

    repository, _, revision = source.removeprefix("hf://").partition("@")
    with blaming(source, "download", "Check the name, or fetch its files and pass their folder."):
        wanted = [*CONFIG_NAMES, "model.safetensors.index.json", pattern]
        # On one connection: the client cannot open a second under a very long HF_HUB_ETAG_TIMEOUT.
        folder = snapshot_download(
            repository, revision=revision or None, allow_patterns=wanted, max_workers=1
        )
        return Path(folder)
