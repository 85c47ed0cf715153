"""Choosing a detector, and a user's function as one."""

import subprocess
import sys

import numpy as np
import pytest
import torch

from bev_plugins import BEVInferencer
from bev_plugins.errors import InputError
from bev_plugins.geometry import Ground
from bev_plugins.locating.boxes.detectors import load_detector
from bev_plugins.synthetic import ring_rig
from tests.locating.mock_boxes import noisy_boxes

IMAGE, SIZE = np.zeros((100, 200, 3), np.uint8), (50, 100)
ROWS = [[20, 10, 60, 90, 0.5], [0, 0, 0, 0, 0]]  # the second is padding
FOUND = np.array([[0.1, 0.1, 0.3, 0.9, 10 / 11]])


def test_the_default_is_ready_without_torch_or_a_download():
    program = "import sys; from bev_plugins.locating.boxes.detectors import load_detector as load; "
    program += "assert load().fingerprint and load().scales; "
    program += "assert not {'torch', 'huggingface_hub'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(
    "kind",
    [
        list,
        np.array,
        lambda rows: torch.tensor(rows, requires_grad=True),
        lambda rows: map(torch.tensor, rows),
    ],
)
def test_a_function_may_return_any_kind_of_rows(kind):
    detector = load_detector(lambda image: kind(ROWS))
    assert detector.detect(IMAGE, SIZE) == pytest.approx(FOUND)
    assert load_detector(lambda image: kind([])).detect(IMAGE, SIZE).shape == (0, 5)
    assert (detector.fingerprint, detector.scales) == (None, False)
    assert load_detector(detector) is detector


def test_a_function_gets_its_own_copy_of_the_whole_picture():
    def draw(image):
        assert (image.shape, image.dtype) == (IMAGE.shape, np.uint8)
        image[:] = 255
        return ROWS

    load_detector(draw).detect(IMAGE, SIZE)
    assert not IMAGE.any()


def test_a_functions_fingerprint_tells_it_from_others():
    def first(image): ...
    def second(image): ...

    seen = set()
    for function, version in ((first, 1), (first, 2), (second, 1)):
        function.fingerprint = version
        seen.add(load_detector(function).fingerprint)
    assert len(seen - {None}) == 3


@pytest.mark.parametrize(
    ("found", "fault"),
    [
        ([[0.1, 0.1, 0.3, 1.02, 0.9]], "fractions"),
        ([[120, 10, 40, 80, 0.9]], "x, y, width, height"),
        ([[20, 10, 60, 90, 87]], "a score of 87"),
        ([[20, 10, 60, 90, -1.5]], "a score of -1.5"),
        ([[20, 10, 60, np.nan, 0.9]], "NaN"),
        (np.ones((2, 6)), r"shape \(2, 6\)"),
        ([20, 10, 60, 90, 0.9], r"shape \(5,\)"),
        ((np.ones((2, 4)), np.ones(2)), "a tuple"),
        ({"boxes": []}, "a dict"),
        (None, "a NoneType"),
    ],
)
def test_wrong_rows_are_refused_with_the_cause(found, fault):
    with pytest.raises(InputError, match=f"<lambda> returned .*{fault}.*left, top, right, bottom in pixels"):
        load_detector(lambda image: found).detect(IMAGE, SIZE)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / "my tools").mkdir()
    (tmp_path / "my tools" / "own_rows.py").write_text(f"ROWS = {ROWS}")
    (tmp_path / "my tools" / "json.py").write_text("from own_rows import ROWS\nfind = lambda image: ROWS")
    (tmp_path / "own_finder.py").write_text(f"class Net:\n    find = lambda image: {ROWS}\nnumber = 3")
    (tmp_path / "needy.py").write_text("import absent_library")
    return tmp_path


@pytest.mark.parametrize("source", ["my tools/json.py:find", "own_finder:Net.find", "own_finder.py:Net.find"])
def test_a_function_is_found_by_its_name(source, folder):
    assert load_detector(source).detect(IMAGE, SIZE) == pytest.approx(FOUND)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("yolo.onnx", "There is no detector yolo.onnx"),
        ("facebook/detr-resnet-50", "hf://OWNER/NAME"),
        ("", "There is no detector"),
        ("my tools", "has no model.safetensors"),
        ("own_finder.py", "own_finder.py:detect"),
        ("json.py:loads", "No such file"),
        ("own_finder.py:find", "no attribute 'find'"),
        ("own_finder.py:number", "Name a function"),
        ("absent:find", "No module named 'absent'"),
        ("needy.py:find", "No module named 'absent_library'"),
    ],
)
def test_a_mistyped_source_is_refused_at_once(source, message, folder):
    with pytest.raises(InputError, match=message):
        load_detector(source)


def test_one_camera_locates_people_who_score_as_with_yolo():
    camera = ring_rig(ground := Ground((0.0, 8.0), (0.0, 8.0)), 3, (480, 800), 0)[0]
    people = np.array([[3.0, 3.0], [4.0, 5.5], [5.5, 3.5]])
    rows = noisy_boxes(camera, people, 1.8, np.random.default_rng(0))
    rows[:, 4] = 0.45, 0.6, 0.85
    inferencer = BEVInferencer("detector", cameras=[camera], ground=ground, detector=lambda image: rows)
    found = inferencer(np.zeros((480, 800, 3), np.uint8)).positions
    assert found[found[:, 0].argsort()] == pytest.approx(people, abs=0.3)


def test_a_function_that_scores_like_detr_keeps_its_scores():
    answers = iter([[[20, 10, 60, 90, 0.999], [0, 0, 9, 9, 0.3]], ROWS])
    detector = load_detector(lambda image: next(answers))
    assert [detector.detect(IMAGE, SIZE)[-1, 4] for _ in range(2)] == pytest.approx([0.3, 0.5])
