"""DETR-50 runs on our port and other models on transformers. Tests that need that extra skip without it."""

import json
import re
import sys

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from bev_plugins.errors import InputError
from bev_plugins.geometry import Ground
from bev_plugins.locating.boxes.detectors import DEFAULT_DETECTOR, load_detector
from bev_plugins.models.weights import find_weights
from bev_plugins.synthetic import Renderer, ring_rig, walk

COCO = {str(number): "person" if number == 1 else "thing" for number in range(91)}
DETR_50 = {"model_type": "detr", "backbone": "resnet50", "dilation": False, "id2label": COCO}
NAMES = {0: "dog", 1: "cat", 2: "person"}
IMAGE = np.random.default_rng(0).integers(0, 256, (96, 128, 3), np.uint8)
TINY = dict(
    encoder_layers=1, decoder_layers=1, encoder_ffn_dim=32, decoder_ffn_dim=32, d_model=32, num_queries=5
)


@pytest.fixture
def without_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)


@pytest.fixture(scope="module")
def transformers():
    return pytest.importorskip("transformers")


def detr_folder(folder, **settings):
    """The default's weights, under a config with these settings."""
    (folder / "model.safetensors").symlink_to(find_weights(DEFAULT_DETECTOR, ""))
    (folder / "config.json").write_text(json.dumps(DETR_50 | settings))
    (folder / "preprocessor_config.json").write_text('{"image_processor_type": "DetrImageProcessor"}')
    return folder


def test_detr_50_needs_no_extra_and_a_branch_is_known_by_its_commit(without_extra):
    detector = load_detector(DEFAULT_DETECTOR.partition("@")[0])
    assert re.fullmatch("hf://facebook/detr-resnet-50@[0-9a-f]{40}", detector.fingerprint)
    assert detector.scales and detector.detect(IMAGE, (64, 64)).shape[1] == 5


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"id2label": {key: f"LABEL_{key}" for key in COCO}},
        {"backbone": None, "backbone_config": {"model_type": "timm_backbone", "backbone": "resnet50"}},
    ],
)
def test_a_model_tuned_from_detr_50_goes_to_our_port(settings, tmp_path):
    (tmp_path / "model.safetensors").write_bytes(b"cut short")
    (tmp_path / "config.json").write_text(json.dumps(DETR_50 | settings))
    with pytest.raises(InputError, match="is damaged, or is not DETR with a ResNet-50"):
        load_detector(tmp_path).detect(IMAGE, (64, 64))


@pytest.mark.parametrize("name", ["", "model.safetensors"])
@pytest.mark.parametrize(
    "settings",
    [
        {"dilation": True},
        {"backbone": "resnet101"},
        {"backbone_kwargs": {"output_stride": 16}},
        {"backbone_config": {"model_type": "timm_backbone", "backbone": "resnet50", "output_stride": 16}},
        {"backbone_config": {"model_type": "resnet"}},
        {"encoder_attention_heads": 4},
        {"id2label": COCO | {"1": "dog", "2": "person"}},
        {"model_type": "conditional_detr"},
    ],
)
def test_any_other_model_needs_the_extra(settings, name, tmp_path, without_extra):
    with pytest.raises(InputError, match=r"pip install '\.\[transformers\]'"):
        load_detector(detr_folder(tmp_path, **settings) / name).detect(IMAGE, (64, 64))


def test_a_folders_fingerprint_follows_its_weights_and_configs(tmp_path):
    seen = set()
    for name in ("model.safetensors", "config.json", "preprocessor_config.json", "model.safetensors"):
        (tmp_path / name).write_text(json.dumps({"version": len(seen)}))
        seen.add(load_detector(tmp_path).fingerprint)
    assert len(seen) == 4 and load_detector(tmp_path).fingerprint in seen


def test_a_failed_download_says_what_to_do(monkeypatch):
    def offline(*arguments, **options):
        raise ConnectionError("no route")

    monkeypatch.setattr("huggingface_hub.snapshot_download", offline)
    detector = load_detector(f"hf://owner/name@{'a' * 40}")
    assert detector.fingerprint
    with pytest.raises(InputError, match=r"Cannot download hf://owner/name.*no route.*pass their folder"):
        detector.detect(IMAGE, (64, 64))


def test_detr_on_timm_gives_our_ports_boxes(transformers, tmp_path):
    ground = Ground((0.0, 6.0), (0.0, 6.0))
    (crowd,) = walk(ground, [0], 1, 3, seed=0)
    image = Renderer(ring_rig(ground, 3, (480, 800), 0), ground, 0).render(crowd)[0]
    ours = load_detector().detect(image, (480, 800))
    theirs = load_detector(detr_folder(tmp_path, id2label=COCO | {"0": "human"})).detect(image, (480, 800))
    confident = ours[ours[:, 4] > 0.9]
    assert len(confident) >= 2
    assert np.abs(confident[:, None] - theirs).max(2).min(1).max() < 0.02  # ours may run in bfloat16


def tiny(library, kind, folder, **preprocessing):
    """Saves a random model and its processor, and returns them."""
    torch.manual_seed(0)
    if kind == "Yolos":
        settings = dict(hidden_size=32, num_hidden_layers=1, num_attention_heads=2, intermediate_size=32)
        settings |= dict(image_size=[64, 64], num_detection_tokens=5)
    elif kind == "RTDetr":
        stages = dict(embedding_size=8, hidden_sizes=[8] * 4, depths=[1] * 4, out_indices=[2, 3, 4])
        settings = TINY | dict(backbone_config=library.RTDetrResNetConfig(**stages), encoder_hidden_dim=32)
        settings |= dict(encoder_in_channels=[8] * 3, decoder_in_channels=[32] * 3)
    else:
        settings = TINY | dict(backbone="resnet18", dilation=False, use_pretrained_backbone=False)
    config = getattr(library, f"{kind}Config")(id2label=NAMES, **settings)
    model = library.AutoModelForObjectDetection.from_config(config).eval()
    for tensor in model.parameters():
        if tensor.shape in ((3,), (4,)):  # the biases of the classes and boxes
            tensor.data = torch.tensor([-1.0, -1, 1, -1])[: len(tensor)]
    processor = getattr(library, f"{kind}ImageProcessor")(**preprocessing)
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return model, processor


@pytest.mark.parametrize(
    ("kind", "size", "odds"),
    [
        ("Detr", {"shortest_edge": 192, "longest_edge": 256}, 1),
        ("Yolos", {"shortest_edge": 192, "longest_edge": 256}, 1),
        ("RTDetr", {"height": 64, "width": 64}, 10),
    ],
)
def test_boxes_are_those_of_the_models_own_processor(kind, size, odds, transformers, tmp_path):
    fixed = "height" in size
    model, processor = tiny(transformers, kind, tmp_path, **({"size": size} if fixed else {}))
    with torch.no_grad():
        outputs = model(**processor(IMAGE, size=size, return_tensors="pt"))
    (wanted,) = processor.post_process_object_detection(outputs, 0.1, [(1, 1)])
    wanted = torch.column_stack([wanted["boxes"], wanted["scores"]])[wanted["labels"] == 2].numpy()
    wanted[:, 4] = 1 / (1 + (1 / wanted[:, 4] - 1) / odds)
    detector = load_detector(tmp_path, "cpu")
    found = detector.detect(IMAGE, (192, 256))
    assert len(wanted) and detector.scales != fixed
    assert np.sort(found, 0) == pytest.approx(np.sort(wanted, 0), abs=1e-5)


def test_boxes_on_a_padded_canvas_return_to_the_picture(transformers, tmp_path):
    padding = dict(size={"max_height": 128, "max_width": 128}, pad_size={"height": 128, "width": 128})
    tiny(transformers, "Detr", tmp_path, do_pad=True, **padding)
    detector, square = load_detector(tmp_path), np.pad(IMAGE, ((0, 32), (0, 0), (0, 0)), constant_values=114)
    wanted = detector.detect(square, (64, 64)) * (1, 4 / 3, 1, 4 / 3, 1)
    assert len(wanted) and detector.detect(IMAGE, (64, 64)) == pytest.approx(wanted)


def test_missing_weights_are_refused_and_not_left_random(transformers, tmp_path):
    tiny(transformers, "Yolos", tmp_path)
    weights = load_file(tmp_path / "model.safetensors")
    kept = {key: value.clone() for key, value in weights.items() if "bbox_predictor" not in key}
    save_file(kept, tmp_path / "model.safetensors")
    with pytest.raises(InputError, match="has no weights for bbox_predictor"):
        load_detector(tmp_path).detect(IMAGE, (64, 64))


def test_a_models_own_code_is_never_run(transformers, tmp_path):
    classes = {"AutoConfig": "own.Config", "AutoModelForObjectDetection": "own.Model"}
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(InputError, match=r"Cannot load .*custom code"):
        load_detector(detr_folder(tmp_path, model_type="own", auto_map=classes)).detect(IMAGE, (64, 64))
    assert not (tmp_path / "ran").exists()
