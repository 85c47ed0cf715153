import json

import numpy as np
import pytest
import torch

from bev_plugins.cli import main
from bev_plugins.engine.hooks import SteadyTrainingHook
from bev_plugins.engine.seeds import summarise
from tests.helpers import run, weights

SHORT = "--cfg-options", "dataset.indices=2", "model.score_threshold=0.005"


def test_seeds_go_on_after_a_stop_and_match_single_runs(config, tmp_path, monkeypatch, capsys, refusal):
    epochs = []

    def stop_once(hook, runner):
        epochs.append((runner.seed, runner.epoch))
        if len(epochs) == 4:
            raise KeyboardInterrupt

    monkeypatch.setattr(SteadyTrainingHook, "before_train_epoch", stop_once)
    command = ["train", str(config), "--seeds", "3", "4", "--work-dir", str(tmp_path), *SHORT]
    assert main(command) == 130
    run(*command, "dataset.cache_gb=0")
    assert epochs == [(3, 0), (3, 1), (4, 0), (4, 1), (4, 1)]
    moda = [json.loads((tmp_path / f"seed_{n}/metrics.json").read_text())["bev/MODA"] for n in (3, 4)]
    spread = {"mean": np.mean(moda), "std": np.std(moda, ddof=1)}
    assert json.loads((tmp_path / "seeds.json").read_text())["summary"]["bev/MODA"] == pytest.approx(spread)
    assert spread["std"] > 0 and f"{spread['std']:.4f}\n" in capsys.readouterr().out

    run("train", config, "--work-dir", tmp_path / "alone", *SHORT, "randomness.seed=4")
    alone, among = (weights(tmp_path / name / "model.pth") for name in ("alone", "seed_4"))
    torch.testing.assert_close(alone, among, rtol=0, atol=0, equal_nan=True)
    assert "model.head.sigma=0.25, not 0.4" in refusal(*command, "model.head.sigma=0.4")
    assert "different" in refusal(*command, "--seeds", 1, 1)
    assert "--resume" in refusal(*command, "--resume", tmp_path / "alone/epoch_1.pth")


def test_one_seed_has_no_spread_and_a_score_needs_every_seed():
    assert summarise([{"a": 1}]) == {"a": {"mean": 1, "std": None}}
    assert summarise([{"a": 1, "b": 2}, {"a": 1}]) == {"a": {"mean": 1, "std": 0}}
