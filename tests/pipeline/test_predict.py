import os
import resource
import shutil
import signal
import sys

import numpy as np
import pytest
import tqdm

from bev_plugins import BEVInferencer
from bev_plugins.cli import main
from bev_plugins.errors import InputError
from bev_plugins.files import growing_file
from bev_plugins.images import read_image
from bev_plugins.outputs import open_files
from bev_plugins.outputs.folder import FILES
from tests.helpers import free_port, people_by_frame, run
from tests.pipeline.scripted import EVERYTHING, contents, rows, video_times


def test_the_outputs_agree_with_one_another(model, site, tmp_path):
    run("predict", model, site.path, "--out", tmp_path, "--frames", "0:12:2", *EVERYTHING)
    assert contents(tmp_path).keys() == set(FILES)
    found = people_by_frame(tmp_path / "people.csv")
    for people in BEVInferencer(model, site.path).stream(range(0, 12, 2)):
        np.testing.assert_allclose(found[people.frame], people.positions, atol=1e-3)
    assert video_times(tmp_path) == pytest.approx(np.arange(6) * 0.4)
    assert read_image(tmp_path / "heatmap.png")[:800].max() > 240

    west = [int((positions[:, 0] <= 2).sum()) for positions in found.values()]
    counts = rows(tmp_path / "zone_counts.csv")
    assert [int(row["count"]) for row in counts if row["zone"] == '\'=west, "é"'] == west
    (everywhere,) = (row for row in rows(tmp_path / "zones.csv") if row["zone"] == "all")
    totals = [len(positions) for positions in found.values()]
    assert float(everywhere["person_seconds"]) == pytest.approx(0.2 * totals[0] + 0.4 * sum(totals[1:]))
    assert (int(everywhere["peak_count"]), float(everywhere["longest_dwell"])) == (max(totals), 2)
    visitors = {row["id"] for row in rows(tmp_path / "zone_visits.csv") if row["zone"] == "all"}
    assert visitors == {row["id"] for row in rows(tmp_path / "people.csv")} - {""}


def test_nobody_is_one_blank_row(model, site, tmp_path):
    run("predict", model, site.path, "--out", tmp_path, "--frames", "1:3", "--threshold", 0.9999, *EVERYTHING)
    assert (tmp_path / "people.csv").read_text() == "frame,time,id,x,y,score\n1,0.200,,,,\n2,0.400,,,,\n"
    assert {(row["visits"], row["mean_dwell"]) for row in rows(tmp_path / "zones.csv")} == {("0", "")}


def test_earlier_results_and_labels_are_safe(model, site, tmp_path, refusal):
    command = ("predict", model, site.path, "--frames", "0", "--out")
    run(*command, tmp_path, "--heatmap")
    before, labels = contents(tmp_path), contents(site.path.parent)
    assert "--overwrite" in refusal(*command, tmp_path)
    assert "runs from 0 to 11" in refusal(*command, tmp_path, "--overwrite", "--frames", "50:")
    assert "label file" in refusal(*command, site.path.parent / "C1/..", "--overwrite")
    assert (contents(tmp_path), contents(site.path.parent)) == (before, labels)
    run(*command, tmp_path, "--overwrite")
    assert contents(tmp_path).keys() == {"people.csv", "camera_events.csv", "prediction.json"}
    (earlier,) = (tmp_path / "earlier").iterdir()
    assert contents(earlier) == before


def test_bad_options_are_refused_before_anything_is_written(model, site, tmp_path, refusal):
    bare = site.edited(lambda scene: scene.pop("zones"))
    command = ("predict", model, bare, "--out", tmp_path / "out")
    assert "has no zones" in refusal(*command, "--zones")
    assert "no camera 'C11', only C1, C2, C3. Did you mean 'C1'" in refusal(*command, "--camera", "C11")
    assert "threshold" in refusal(*command, "--threshold", 40)
    assert "Make it a folder" in refusal(*command, "--out", tmp_path / "people.csv")
    assert not list(tmp_path.iterdir())


def test_lost_cameras_are_reported_once_and_a_password_never(model, site, tmp_path, caplog, capfd):
    shutil.copytree(site.path.parent / "C2", tmp_path / "short")
    for picture in sorted((tmp_path / "short").iterdir())[2:]:
        picture.unlink()

    def break_two(scene):
        scene["cameras"][1]["source"] = str(tmp_path / "short")
        scene["cameras"][2]["source"] = f"rtsp://admin:hunter2@127.0.0.1:{free_port()}/live"

    out = tmp_path / "out"
    run("predict", model, site.edited(break_two), "--out", out, "--frames", ":5", *EVERYTHING)
    assert [sum(f"'{name}'" in line for line in caplog.messages) for name in ("C1", "C2", "C3")] == [0, 1, 1]
    assert list(people_by_frame(out / "people.csv")) == list(range(5)) and len(video_times(out)) == 5
    assert "hunter2" not in caplog.text + "".join(capfd.readouterr()) + str(contents(out))


def test_a_warning_does_not_share_the_progress_bar_s_line(model, site, tmp_path, monkeypatch, capsys):
    start = tqdm.tqdm.__init__
    monkeypatch.setattr(tqdm.tqdm, "__init__", lambda *given, **named: start(*given, **named | {"delay": 0}))
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    late = site.edited(lambda scene: scene["cameras"][1].update(offset=0.4))
    run("predict", model, late, "--out", tmp_path, "--frames", ":3")
    lines = capsys.readouterr().err.splitlines()
    assert any(line.startswith("Predicting") for line in lines)
    assert sum(line.startswith("Camera 'C2' at 0.0 s: lost") for line in lines) == 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_in_mid_frame_leaves_every_output_whole(model, site, tmp_path, monkeypatch, number):
    people_rows, seen, handler = open_files.people_rows, [], signal.getsignal(number)

    def signalling(people):
        if people.frame == 3:
            seen.extend(people_by_frame(tmp_path / "people.csv"))
            os.kill(os.getpid(), number)
        return people_rows(people)

    monkeypatch.setattr(open_files, "people_rows", signalling)
    assert main(["predict", str(model), str(site.path), "--out", str(tmp_path), *EVERYTHING]) == 130
    assert seen == [0, 1, 2] and list(people_by_frame(tmp_path / "people.csv")) == [0, 1, 2, 3]
    assert len(video_times(tmp_path)) == 4 and len(rows(tmp_path / "zone_counts.csv")) == 8
    assert contents(tmp_path).keys() == {*FILES, "UNFINISHED.txt"}
    assert rows(tmp_path / "zone_visits.csv") and signal.getsignal(number) is handler


def test_a_full_disk_leaves_only_whole_appends(tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with (
        growing_file(tmp_path / "a.csv", "head\n") as append,
        pytest.raises(InputError, match="Cannot write"),
    ):
        resource.setrlimit(resource.RLIMIT_FSIZE, (20, limits[1]))
        try:
            for _ in range(2):
                append("1,23\n1,45\n")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (tmp_path / "a.csv").read_text() == "head\n1,23\n1,45\n"
