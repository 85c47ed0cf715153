import json

import numpy as np
import pytest

from bev_plugins.images import read_image
from tests.helpers import run


@pytest.mark.parametrize("name", ["scores.json", "people.csv", "mot.txt"])
def test_each_row_counts_the_detections_above_its_threshold(name, tmp_path, capsys):
    """People stand 2 m apart, and each has one detection, either 0.1 m or 1 m away."""
    rng, people = np.random.default_rng(0), np.column_stack([2.0 * np.arange(6), np.full(6, 0.5)])
    scores, hits = rng.integers(21, 90, (5, 6)) / 100, rng.random((5, 6)) < 0.7
    found = people + np.where(hits, 0.1, 1)[..., None] * (0, 1)
    records = [
        dict(
            sequence="s",
            frame=n,
            time=n,
            people=people.tolist(),
            positions=each.tolist(),
            scores=list(scores[n]),
        )
        for n, each in enumerate(found)
    ]
    (tmp_path / "scores.json").write_text(json.dumps(records))
    rows = [(n, *found[n, k], scores[n, k]) for n, k in np.ndindex(5, 6)]
    (tmp_path / "people.csv").write_text(
        "frame,x,y,score\n" + "".join("{},{},{},{}\n".format(*r) for r in rows)
    )
    (tmp_path / "mot.txt").write_text("".join("{0},-1,-1,-1,-1,-1,{3},{1},{2},0\n".format(*r) for r in rows))
    run("evaluate", tmp_path / "scores.json", tmp_path / name, "--threshold", 0.5, "--sweep", tmp_path / "pr")
    table = np.genfromtxt(tmp_path / "pr/sweep.csv", delimiter=",", names=True)
    np.testing.assert_allclose(table["threshold"], np.arange(scores.min() - 0.01, scores.max() - 0.005, 0.01))
    kept = scores > table["threshold"][:, None, None]
    true, false = (kept & hits).sum((1, 2)), (kept & ~hits).sum((1, 2))
    np.testing.assert_allclose(table["recall"], 100 * true / 30, atol=1e-4)
    np.testing.assert_allclose(table["precision"], 100 * true / (true + false), atol=1e-4)
    assert f"best MODA, {100 * (true - false).max() / 30:.1f}" in capsys.readouterr().err
    assert read_image(tmp_path / "pr/sweep.png").std() > 0


def test_a_result_with_no_scores_is_refused(tmp_path, refusal):
    (path := tmp_path / "gt.txt").write_text("0 1 1\n")
    assert "scores from 0 to 1" in refusal("evaluate", path, path, "--sweep", tmp_path)
