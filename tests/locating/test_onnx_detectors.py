"""Small graphs in each layout. Each finds the red rectangle in its input, so the geometry is tested whole."""

import json

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from bev_plugins.errors import InputError
from bev_plugins.locating.boxes.detectors import load_detector

NAMES = {0: "dog", 1: "Person", 2: "cat"}
CELLS = 16 * 16 + 8 * 8 + 4 * 4  # of a picture of 128 x 128
IMAGENET = {"do_normalize": True, "image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}
# Rows that make a box's columns from the rectangle's left, top, right and bottom.
CORNERS = np.eye(4)
CENTRED = np.array([[0.5, 0, 0.5, 0], [0, 0.5, 0, 0.5], [-1, 0, 1, 0], [0, -1, 0, 1]])


def save(path, outputs, size=(128, 128), inputs=(), red=1.0, fractions=False, half=False, **metadata):
    """Each output is `constant + slopes @ edges`, where the edges enclose the input's values of `red`."""
    nodes, constants = [], []

    def constant(value, dtype=np.float32):
        constants.append(numpy_helper.from_array(np.array(value, dtype), f"constant{len(constants)}"))
        return constants[-1].name

    def node(kind, *sources, **options):
        nodes.append(helper.make_node(kind, sources, [f"node{len(nodes)}"], **options))
        return nodes[-1].output[0]

    classes = np.zeros(metadata.pop("classes", 1), np.float32)
    constants.append(numpy_helper.from_array(classes, "model.decoder.dec_score_head.2.bias"))
    pixels = node("Cast", "images", to=TensorProto.FLOAT)
    plane = node("Gather", node("Gather", pixels, constant(0, np.int64)), constant(0, np.int64))
    inside = node("Less", node("Abs", node("Sub", plane, constant(red))), constant(0.3))
    places = node("Cast", node("NonZero", inside), to=TensorProto.FLOAT)
    low, high = (node(kind, places, axes=[1], keepdims=0) for kind in ("ReduceMin", "ReduceMax"))
    edges = node("Concat", low, node("Add", high, constant(1)), axis=0)
    if fractions:
        sides = node("Cast", node("Shape", plane), to=TensorProto.FLOAT)
        edges = node("Div", edges, node("Concat", sides, sides, axis=0))
    edges = node("Gather", edges, constant([1, 0, 3, 2], np.int64))
    for name, (values, slopes) in outputs.items():
        moved = node("MatMul", constant(np.broadcast_to(slopes, (*np.shape(values), 4))), edges)
        nodes.append(helper.make_node("Add", [constant([values]), moved], [name]))
    kind = TensorProto.FLOAT16 if half else TensorProto.FLOAT
    graph = helper.make_graph(
        nodes,
        "detector",
        [helper.make_tensor_value_info("images", kind, [1, 3, *size])]
        + [helper.make_tensor_value_info(name, TensorProto.INT64, shape) for name, shape in inputs],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
        constants,
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    helper.set_model_props(model, {key: str(value) for key, value in metadata.items()})
    path.parent.mkdir(exist_ok=True)
    onnx.save(model, path)
    return path


def table(count, box, *rows):
    """`count` rows, of which the first have the rectangle's `box` and then these columns."""
    values = np.zeros((count, 4 + len(rows[0])))
    slopes = np.zeros((*values.shape, 4))
    values[: len(rows), 4:], slopes[: len(rows), :4] = rows, box
    return values, slopes


def v8(*rows, cells=CELLS):
    values, slopes = table(cells, CENTRED, *rows)
    return {"output0": (values.T, slopes.transpose(1, 0, 2))}


def assert_finds_the_rectangle(path, score=10 / 11, size=(128, 128)):
    detector = load_detector(path)
    for height, width in ((180, 320), (90, 50)):
        image = np.zeros((height, width, 3), np.uint8)
        image[height // 2 : height * 9 // 10, width // 10 : width * 3 // 10, 0] = 255
        image[: height // 5, :, 2] = 255
        (found,) = detector.detect(image, size)
        assert found[:4] == pytest.approx([0.1, 0.5, 0.3, 0.9], abs=0.02)
        assert found[4] == pytest.approx(score, abs=1e-4)
    return detector


DOG, PERSON, DOUBLE = [0.9, 0, 0], [0, 0.5, 0], [0, 0.4, 0]
TABLES = {
    "v8": (v8(DOG, DOUBLE, PERSON), dict(names=NAMES)),
    "v8 in float16": (v8(DOG, PERSON), dict(names=NAMES, half=True)),
    "v8 of COCO without names": (v8(np.eye(80)[1], np.eye(80)[0] / 2), {}),
    "v8 of one class": (v8([0.5]), dict(names={0: "worker"})),
    "v8 with keypoints": (v8([0.5, 70, 80, 1]), dict(names={0: "person"}, task="pose")),
    "v8 with masks": (v8([*PERSON, -3]) | {"output1": ([0], 0)}, dict(names=NAMES, task="segment")),
    "v5": (
        {"output0": table(3 * CELLS, CENTRED, [1, *DOG], [0.8, 0, 0.625, 0])},
        dict(names=[*NAMES.values()]),
    ),
    "v5 of one class": ({"output": table(3 * CELLS, CENTRED, [0.5, 1], [0.4, 1])}, {}),
    "end to end": ({"output0": table(300, CORNERS, [0.9, 0], [0.5, 1])}, dict(names=NAMES)),
    "end to end, with one name": ({"output0": table(9, CORNERS, [0.5, 3])}, dict(names={3: "worker"})),
    "RT-DETR": (
        {"output0": table(300, CENTRED, [0.9, 0], [0.5, 1])},
        dict(names=NAMES, head="RTDETRDecoder", fractions=True),
    ),
    "RT-DETR with every class's score": (
        {"output0": table(300, CENTRED, DOG, PERSON)},
        dict(names=NAMES, description="Ultralytics rt-detr-l model", fractions=True),
    ),
}


@pytest.mark.parametrize("layout", TABLES)
def test_a_single_table_is_read(layout, tmp_path):
    outputs, options = TABLES[layout]
    if "names" in options:
        (tmp_path / "config.json").write_text("// another program's")
    assert not assert_finds_the_rectangle(save(tmp_path / "m.ONNX", outputs, **options)).scales


def test_a_free_size_is_rounded_up_to_the_stride(tmp_path):
    outputs = v8(PERSON, cells=12 * 16 + 6 * 8 + 3 * 4)
    path = save(tmp_path / "m.onnx", outputs, ("height", "width"), names=NAMES, stride=32)
    assert assert_finds_the_rectangle(path, size=(70, 125)).scales


@pytest.mark.parametrize("outputs", [v8(DOG), {"output0": (np.zeros((300, 6)), 0)}])
def test_nobody_is_an_empty_table(outputs, tmp_path):
    detector = load_detector(save(tmp_path / "m.onnx", outputs, names=NAMES))
    assert detector.detect(np.full((9, 9, 3), 255, np.uint8), (9, 9)).shape == (0, 5)


def test_rt_detr_knows_coco_by_its_head_and_asks_about_other_classes(tmp_path):
    boxes = np.zeros((2, 4)), CORNERS
    outputs = {"labels": ([5, 0], 0), "boxes": boxes, "scores": ([0.9, 0.5], 0)}
    options = dict(size=(96, 128), inputs=[("orig_target_sizes", [1, 2])])
    assert_finds_the_rectangle(save(tmp_path / "m.onnx", outputs, classes=80, **options))
    with pytest.raises(InputError, match=r"which class is people.*config\.json"):
        load_detector(save(tmp_path / "m.onnx", outputs, classes=366, **options))
    (tmp_path / "config.json").write_text('{"id2label": {"5": "pedestrian"}}')
    assert_finds_the_rectangle(tmp_path / "m.onnx", 9 / 9.1)


@pytest.mark.parametrize(
    ("logits", "preprocessing", "score", "scales"),
    [
        (np.log([1, 6, 1, 2]), IMAGENET | {"size": {"shortest_edge": 800}}, 0.6, True),
        ([3, 0, 3], {"do_normalize": False, "size": {"height": 96, "width": 96}}, 10 / 11, False),
        ([3, 0, 3], IMAGENET | {"do_pad": True, "pad_size": {"height": 128, "width": 128}}, 10 / 11, False),
    ],
)
def test_a_hugging_face_export_follows_its_configs(logits, preprocessing, score, scales, tmp_path):
    outputs = {"logits": ([logits], 0), "pred_boxes": (np.zeros((1, 4)), CENTRED)}
    red = (1 - 0.485) / 0.229 if preprocessing["do_normalize"] else 1
    mask = [("pixel_mask", ["batch", 64, 64])]
    path = save(tmp_path / "onnx" / "model.onnx", outputs, ("height", "width"), mask, red, fractions=True)
    with pytest.raises(InputError, match=r"preprocessor_config\.json"):
        load_detector(path)
    (tmp_path / "config.json").write_text(json.dumps({"id2label": NAMES}))
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(preprocessing))
    assert assert_finds_the_rectangle(path, score).scales == scales


@pytest.mark.parametrize(
    ("outputs", "options", "message"),
    [
        ({"output": table(CELLS, CENTRED, np.ones(81))}, {}, "unknown layout"),  # YOLOX
        ({"output": table(100, CORNERS, [1, 0.5])}, dict(names=NAMES), "unknown layout"),  # the class first
        ({"output": table(100, CORNERS, [0.5, 1])}, dict(names=NAMES, fractions=True), "unknown layout"),
        ({"output": (np.zeros(1000), 0)}, {}, "unknown layout"),
        ({"dets": table(9, CORNERS, [0.5]), "labels": (np.zeros(9), 0)}, {}, "outputs dets, labels"),
        (v8(PERSON), dict(names={7: "person"}), "3 classes, and people named as number 7"),
        (v8([0, 4, -2]), dict(names=NAMES), "scores outside 0 to 1"),
        (v8([*PERSON, 0.3]), dict(names=NAMES, task="obb"), r"unknown layout \(obb"),
        (v8([0.5, 0]), dict(names={0: "car", 1: "bus"}), "no class named 'person'"),
    ],
)
def test_what_is_not_certain_is_refused(outputs, options, message, tmp_path):
    with pytest.raises(InputError, match=f"{message}.*file.py:FUNCTION"):
        assert_finds_the_rectangle(save(tmp_path / "m.onnx", outputs, **options))


def test_a_damaged_file_is_refused(tmp_path):
    path = save(tmp_path / "m.onnx", v8(PERSON))
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(InputError, match=r"Cannot read .*m\.onnx.*Export or copy it again"):
        load_detector(path)


def test_the_fingerprint_covers_weights_in_another_file(tmp_path):
    path = save(tmp_path / "m.onnx", v8(PERSON), names=NAMES)
    onnx.save(onnx.load(path), path, save_as_external_data=True, location="weights.bin")
    before = assert_finds_the_rectangle(path).fingerprint
    assert load_detector(path).fingerprint == before
    (tmp_path / "weights.bin").write_bytes((tmp_path / "weights.bin").read_bytes()[::-1])
    assert load_detector(path).fingerprint != before
