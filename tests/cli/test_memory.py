import threading

import cv2
import numpy as np
import psutil
import pytest
import torch

from bev_plugins import memory
from bev_plugins.cli import main, predict

PREDICT = "predict", "model.pth", "scene.yaml", "--out", "tracks"
TOO_MUCH = {
    "numpy": lambda: np.empty(2**55),
    "torch": lambda: torch.empty(2**55),
    "opencv": lambda: cv2.resize(np.zeros((2, 2, 3)), (2**27, 2**27)),
}


@pytest.mark.parametrize("library", TOO_MUCH)
def test_refused_memory_names_the_setting(library, refusal, monkeypatch):
    monkeypatch.setattr(predict, "run", lambda arguments: TOO_MUCH[library]())
    assert refusal(*PREDICT).startswith("error: Out of memory. Choose fewer cameras with --camera")


def test_another_fault_keeps_its_traceback(monkeypatch):
    monkeypatch.setattr(predict, "run", lambda arguments: torch.ones(2) @ torch.ones(3))
    with pytest.raises(RuntimeError, match="size"):
        main(PREDICT)


def test_a_job_near_its_limit_is_warned_before_it_is_killed(tmp_path, monkeypatch):
    held = psutil.Process().memory_info().rss
    (tmp_path / "memory.max").write_text(f"{held}\n")
    (tmp_path / "own").write_text("0::/\n")
    monkeypatch.setattr(memory, "CGROUPS", tmp_path)
    monkeypatch.setattr(memory, "OWN_CGROUPS", tmp_path / "own")
    warned, told = threading.Event(), []
    with memory.watching_memory(lambda size: (told.append(size), warned.set())):
        assert warned.wait(60)
    assert told == [pytest.approx(held, rel=0.1)]
