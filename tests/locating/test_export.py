import json
import sys
from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from onnx.numpy_helper import from_array, to_array

from bev_plugins.errors import InputError
from bev_plugins.geometry import Ground
from bev_plugins.images import read_image
from bev_plugins.locating.trained.loading import load_model, read_model
from bev_plugins.synthetic import Renderer, walk
from tests.helpers import CHECKOUT, run
from tests.sites import write_scene


@pytest.fixture(scope="module")
def exported(trained, tmp_path_factory):
    path = tmp_path_factory.mktemp("exporté") / "my model.onnx"
    run("export", trained / "model.pth", "--out", path)
    return path


@pytest.fixture(scope="module")
def images(scene):
    return [read_image(scene / f"Image_subsets/C{k}/00000100.png") for k in (1, 2, 3)]


def plain(path):
    model = read_model(path)
    model.detector.precision, model.detector.predicts_camera = "float32", False
    return model


def locate(model, images, cameras=None, ground=None):
    return model.predict(model.prepare(images, cameras or model.cameras, ground or model.ground))


def test_frozen_and_exported_models_find_what_the_trained_one_does(trained, exported, images):
    wanted = locate(plain(trained / "model.pth"), images).pred_instances.positions
    assert len(wanted) >= 2
    for path, metres in ((trained / "model.pth", 0.05), (exported, 1e-3)):
        found = locate(load_model(path), images).pred_instances.positions
        np.testing.assert_allclose(np.sort(found, 0), np.sort(wanted, 0), atol=metres)


def test_the_file_runs_on_images_alone_and_names_no_path(trained, exported, images):
    heatmap, _ = onnxruntime.InferenceSession(exported).run(
        ["heatmap", "offsets"], {"images": np.stack(images)}
    )
    np.testing.assert_allclose(
        heatmap[0], locate(plain(trained / "model.pth"), images).pred_heatmap, atol=1e-4
    )
    assert str(CHECKOUT).encode() not in exported.read_bytes()


def test_an_export_follows_a_new_calibration_and_a_lost_camera(trained, exported, images):
    reference, model = plain(trained / "model.pth"), load_model(exported)
    moved = [replace(each, world2cam=each.world2cam + np.eye(3, 4, 3) / 2) for each in model.cameras]
    usual = locate(model, images).pred_heatmap
    for change in ((images, moved), ([images[0], None, images[2]],), (images[1:], model.cameras[1:])):
        heatmap = locate(model, *change).pred_heatmap
        np.testing.assert_allclose(heatmap, locate(reference, *change).pred_heatmap, atol=1e-4)
        assert np.abs(heatmap - usual).max() > 0.01


def test_an_export_refuses_more_cameras_and_a_larger_ground(exported, images):
    model = load_model(exported)
    with pytest.raises(InputError, match="exported for 3 cameras, not 4"):
        model.arrange([*model.cameras, replace(model.cameras[0], name="new")])
    with pytest.raises(InputError, match="ground of another size"):
        locate(model, images, ground=Ground((0, 9), (0, 9)))


@pytest.fixture(scope="module")
def int8(trained, exported, tmp_path_factory):
    model, folder = load_model(exported), tmp_path_factory.mktemp("int8")
    crowds = walk(model.ground, range(0, 40, 5), 1, 3, seed=0)
    scene = write_scene(folder, Renderer(model.cameras, model.ground, 0), crowds, 1, None)
    run("export", trained / "model.pth", "--out", folder / "int8.onnx", "--scene", scene, "--int8")
    return folder / "int8.onnx"


def test_int8_is_smaller_and_finds_the_same_people(int8, exported, images):
    assert int8.stat().st_size < 0.7 * exported.stat().st_size
    found, wanted = (locate(load_model(each), images).pred_instances.positions for each in (int8, exported))
    np.testing.assert_allclose(np.sort(found, 0), np.sort(wanted, 0), atol=0.1)


def kernels(graph):
    return [
        each for each in graph.initializer if each.data_type == onnx.TensorProto.INT8 and len(each.dims) == 4
    ]


def test_int8_sums_fit_into_16_bits_on_any_runtime(int8):
    """Without VNNI, two products of a uint8 and a weight are added in 16 bits."""
    largest = max(np.abs(to_array(each).astype(int)).max() for each in kernels(onnx.load(int8).graph))
    assert 2**14 < 2 * 255 * largest < 2**15


def test_a_file_whose_weights_use_all_8_bits_does_not_overflow(int8, images, tmp_path):
    """A network with extreme 7-bit weights, and the same with each weight doubled and its scale halved."""
    model = onnx.load(int8)
    tensors = {each.name: each for each in model.graph.initializer}
    scales = {node.input[0]: node.input[1] for node in model.graph.node if node.op_type == "DequantizeLinear"}
    for kernel in kernels(model.graph):
        kernel.CopyFrom(from_array(63 * np.sign(to_array(kernel)), kernel.name))
    del model.metadata_props[1:]  # the checksum
    onnx.save(model, tmp_path / "7.onnx")
    for name in scales.keys() & tensors.keys():  # the biases too, or the runtime falls back to float32
        scale = tensors[scales[name]]
        tensors[name].CopyFrom(from_array(to_array(tensors[name]) * 2, name))
        scale.CopyFrom(from_array(to_array(scale) / 2, scale.name))
    onnx.save(model, tmp_path / "8.onnx")
    heatmaps = [locate(load_model(tmp_path / f"{bits}.onnx"), images).pred_heatmap for bits in (7, 8)]
    np.testing.assert_allclose(*heatmaps, atol=1e-4)


def test_the_single_camera_model_exports(tmp_path):
    source = CHECKOUT / "tests/fixtures/query_v1.pth"
    run("export", source, "--out", tmp_path / "query.onnx")
    reference = plain(source)
    image = np.random.default_rng(0).integers(0, 256, (*reference.cameras[0].size, 3), np.uint8)
    answers = []
    for model in (reference, load_model(tmp_path / "query.onnx")):
        model.threshold = 0.03
        answers.append(locate(model, [image]).pred_instances.positions)
    assert len(answers[0])
    np.testing.assert_allclose(*answers, atol=0.01)


def test_refusals_name_the_fix(trained, exported, refusal, tmp_path, monkeypatch):
    model, out = trained / "model.pth", tmp_path / "m.onnx"
    assert "not a file" in refusal("export", ".")
    assert "PYTHONPATH" in refusal("export", model, "--import", "./parts.py")
    assert "--overwrite" in refusal("export", model, "--out", exported)
    assert "--scene" in refusal("export", model, "--out", out, "--int8")
    monkeypatch.setitem(sys.modules, "onnxscript", None)
    assert "'.[onnx]'" in refusal("export", model, "--out", out)
    assert not out.exists()
    out.write_bytes(exported.read_bytes()[:-2000])
    with pytest.raises(InputError, match="not a whole file"):
        load_model(out)


@pytest.mark.parametrize(
    "part",
    [dict(type="this.s"), dict(type="KnowledgeDistillationSingleStageDetector"), dict(type="BertModel")],
)
def test_a_model_file_builds_only_plain_registered_layers(part, tmp_path):
    stored = torch.load(CHECKOUT / "tests/fixtures/dense_v1.pth", weights_only=True)
    stored["model"]["backbone"] = part
    torch.save(stored, tmp_path / "model.pth")
    with pytest.raises(InputError, match="not among the registered layers"):
        load_model(tmp_path / "model.pth")
    assert "this" not in sys.modules


def test_a_model_trained_on_many_cameras_needs_a_calibration(tmp_path, refusal):
    stored = torch.load(CHECKOUT / "tests/fixtures/dense_v1.pth", weights_only=True)
    torch.save(stored | {"fixed_cameras": False}, tmp_path / "model.pth")
    assert "no one fixed camera" in refusal("export", tmp_path / "model.pth")
    with pytest.raises(InputError, match="no one fixed camera"):
        load_model(tmp_path / "model.pth", calibrated=False)
    with torch.inference_mode():
        assert load_model(tmp_path / "model.pth").cameras


def test_one_wrong_bit_in_an_export_is_noticed(exported, tmp_path):
    content = bytearray(exported.read_bytes())
    largest = max(onnx.load(exported).graph.initializer, key=lambda weight: len(weight.raw_data))
    content[content.index(largest.raw_data)] ^= 1
    (tmp_path / "m.onnx").write_bytes(content)
    with pytest.raises(InputError, match="not a whole file"):
        load_model(tmp_path / "m.onnx")


@pytest.mark.parametrize("change", [{}, {"feature_size": None}, {"input_size": [64, 64]}])
def test_without_a_checksum_a_file_opens_if_its_description_fits(change, exported, tmp_path):
    graph = onnx.load(exported)
    description = json.loads(graph.metadata_props[0].value) | change
    onnx.helper.set_model_props(graph, {"bev_plugins": json.dumps(description)})
    onnx.save(graph, tmp_path / "m.onnx")
    if not change:
        assert load_model(tmp_path / "m.onnx").input_size == (96, 160)
        return
    with pytest.raises(InputError, match="not a whole file"):
        load_model(tmp_path / "m.onnx")
