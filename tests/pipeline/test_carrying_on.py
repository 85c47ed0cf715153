"""A recording's prediction, stopped in every way and run again."""

import os
import pty
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
import pytest

from bev_plugins import inferencer
from bev_plugins.cli import main, progress
from bev_plugins.cli.progress import logged
from bev_plugins.files import size_of
from bev_plugins.locating.locator import Fit
from bev_plugins.outputs.folder import open_folder
from tests.helpers import CHECKOUT, run
from tests.pipeline.scripted import EVERYTHING, TABLES, Scripted, contents, events, rows, video_times

pytestmark = pytest.mark.usefixtures("scripted")


@pytest.fixture(scope="module")
def command(long_site):
    return ("predict", "detector", long_site.path, *EVERYTHING, "--out")


@pytest.fixture
def whole(command, long_site, tmp_path):
    """The folder of a run that nothing stopped."""
    if not (made := long_site.path.with_name("whole")).exists():
        run(*command, made)
    return shutil.copytree(made, tmp_path / "whole")


def stopped_at(frame, *arguments):
    class Stopping(Scripted):
        def locate(self, instant):
            if instant.frame >= frame:
                raise KeyboardInterrupt
            return super().locate(instant)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(inferencer, "BoxLocator", Stopping)
        assert main(list(map(str, arguments))) == 130


@contextmanager
def running(arguments, size, stall_at, **options):
    """The program in a process of its own, once people.csv has `size` bytes."""
    program = [sys.executable, "-m", "tests.pipeline.scripted", *map(str, arguments)]
    environment = os.environ | {"STALL_AT": str(stall_at)}
    with subprocess.Popen(program, cwd=CHECKOUT, env=environment, **options) as process:
        try:
            deadline = time.monotonic() + 120
            while size_of(arguments[-1] / "people.csv") < size:
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.002)
            yield process
        finally:
            process.kill()


def assert_alike(folder, whole):
    assert contents(folder).keys() == contents(whole).keys()
    assert sorted(events(folder)) == sorted(events(whole))
    for name in TABLES:
        assert (folder / name).read_text() == (whole / name).read_text(), name
    assert (folder / "heatmap.png").read_bytes() == (whole / "heatmap.png").read_bytes()
    assert video_times(folder) == pytest.approx(video_times(whole))


def test_unseen_frames_have_no_rows_and_count_for_nothing(whole):
    seen = [frame for frame in range(40) if not 18 <= frame < 22]
    assert sorted({int(row["frame"]) for row in rows(whole / "people.csv")}) == seen
    counts = [row for row in rows(whole / "zone_counts.csv") if row["zone"] == "all"]
    assert [int(row["frame"]) for row in counts] == seen
    mean = np.mean([int(row["count"]) for row in counts])
    assert float(rows(whole / "zones.csv")[-1]["mean_count"]) == pytest.approx(mean, abs=1e-3)
    assert [each for each in events(whole) if not each[1]] == [(3.6, "", "unseen"), (4.4, "", "seen")]
    assert len(video_times(whole)) == 40


def test_footage_that_is_never_seen_is_no_success(command, tmp_path, refusal):
    for _ in range(2):
        assert "no usable pictures" in refusal(*command, tmp_path, "--frames", "18:22")
    assert {(row["mean_count"], row["peak_count"]) for row in rows(tmp_path / "zones.csv")} == {("", "")}


def test_real_kills_lose_nothing_and_the_lock_keeps_others_out(command, whole, tmp_path, refusal):
    out, complete = tmp_path / "out", (whole / "people.csv").read_bytes()
    for share in np.random.default_rng(0).uniform((0.3, 0.6), (0.5, 0.8)):
        with running((*command, out), share * len(complete), stall_at=38):
            if share > 0.6:
                assert "Another prediction is running" in refusal(*command, out, "--overwrite")
        written = (out / "people.csv").read_bytes()
        assert complete.startswith(written)
        assert video_times(out)[-1] >= float(written.splitlines()[-1].split(b",")[1]) - 1.7
    run(*command, out)
    assert_alike(out, whole)


def test_a_closed_terminal_stops_it_cleanly_unless_under_nohup(long_site, tmp_path):
    command = ("predict", "detector", long_site.path, "--zones", "--out", tmp_path)
    ours, theirs = pty.openpty()
    with running(command, 500, stall_at=15, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        os.close(ours)
        process.send_signal(signal.SIGHUP)
        assert process.wait(120) == 130
    assert rows(tmp_path / "zones.csv") and rows(tmp_path / "zone_visits.csv")

    class HangingUp(Scripted):
        def locate(self, instant):
            os.kill(os.getpid(), signal.SIGHUP)
            return super().locate(instant)

    inferencer.BoxLocator, handler = HangingUp, signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        run(*command)
    finally:
        signal.signal(signal.SIGHUP, handler)
    assert not (tmp_path / "UNFINISHED.txt").exists()


def test_stopping_again_and_again_changes_nothing(command, whole, tmp_path):
    for frame in (1, 9, 11, 19, 23, 31):
        stopped_at(frame, *command, tmp_path / "out")
    run(*command, tmp_path / "out")
    assert_alike(tmp_path / "out", whole)


@pytest.mark.parametrize("seed", range(4))
def test_a_power_cut_leaves_each_file_at_any_length(command, whole, tmp_path, seed):
    rng, out = np.random.default_rng(seed), tmp_path / "out"
    stopped_at(rng.integers(1, 17), *command, out)
    synced, state = contents(out), shutil.copytree(out / ".state", tmp_path / "state")
    stopped_at(rng.integers(23, 40), *command, out)
    if seed % 3 == 0:
        shutil.copytree(state, out / ".state", dirs_exist_ok=True)
    elif seed % 3 == 1:
        (out / ".state/checkpoint.npz").write_bytes(bytes(100))
    for name in ("people.csv", "zone_counts.csv", "zone_visits.csv", "tracks.mp4"):
        content = (out / name).read_bytes()
        kept = content[: rng.integers(min(len(synced[name]), len(content)), len(content) + 1)]
        if name == "people.csv" and seed % 2:
            kept = kept[: kept.rindex(b"\n") + 1]
        (out / name).write_bytes(kept.ljust(len(content) * rng.integers(2), b"\0"))
    with (out / "camera_events.csv").open("ab") as file:
        file.write(b'7.000,"C1",lo\0\0\0')
    run(*command, out)
    assert_alike(out, whole)


def test_it_carries_on_after_a_full_disk(command, whole, tmp_path):
    stopped_at(3, *command, tmp_path / "out")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (9000, limits[1]))
    try:
        assert main([*map(str, command), str(tmp_path / "out")]) == 1
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    run(*command, tmp_path / "out")
    assert_alike(tmp_path / "out", whole)


def test_a_finished_folder_is_left_as_it_is_even_if_corrected(command, whole, capsys):
    for edit in (lambda lines: lines, lambda lines: lines[:5] + lines[9:-1]):
        (whole / "people.csv").write_text("".join(edit((whole / "people.csv").read_text().splitlines(True))))
        before = contents(whole)
        run(*command, whole)
        assert contents(whole) == before and "is complete" in capsys.readouterr().out


def test_another_command_is_refused_by_name_and_a_moved_site_is_not(long_site, tmp_path, refusal):
    site = shutil.copytree(long_site.path.parent, tmp_path / "moved")
    out = tmp_path / "out"
    stopped_at(5, "predict", "detector", long_site.path, "--zones", "--out", out)
    before = contents(out)
    for name, options in {
        "--threshold": ("--threshold", 0.6),
        "--frames": ("--frames", "3:"),
        "--rate": ("--rate", 2),
        "the cameras": ("--camera", "C1"),
        "--video, --heatmap or --zones": ("--video",),
    }.items():
        assert f"differs in {name}. " in refusal(
            "predict", "detector", site, "--zones", "--out", out, *options
        )
    for name, change in {
        "the ground": lambda scene: scene["ground"].update(x=[-1, 5.5]),
        "the zones": lambda scene: scene["zones"].pop("all"),
        "the footage": lambda scene: scene["cameras"][0].update(offset=0.2),
        "a calibration": lambda scene: scene["cameras"][0].update(calibration="C2.yml"),
    }.items():
        message = refusal("predict", "detector", long_site.edited(change), "--zones", "--out", out)
        assert f"differs in {name}. " in message
    assert contents(out) == before
    run("predict", "detector", site, "--zones", "--out", out)
    assert rows(out / "people.csv")[-1]["frame"] == "39"


def test_other_footage_that_begins_alike_is_refused_and_more_of_the_same_is_not(long_site, tmp_path, refusal):
    site = shutil.copytree(long_site.path.parent, tmp_path / "site")
    command = ("predict", "detector", site, "--camera", "C1", "--rate", 1, "--out", tmp_path / "out")
    later = [path.rename(tmp_path / path.name) for path in sorted((site / "C1").iterdir())[6:11]]
    for path in sorted((site / "C1").iterdir())[6:]:
        path.unlink()
    run(*command)
    for path in later:
        path.rename(site / "C1" / path.name)
    run(*command)
    assert {row["frame"] for row in rows(tmp_path / "out/people.csv")} == {"0", "5", "10"}
    for frame in range(1, 10):
        shutil.copy(site / f"C2/{frame:06d}.png", site / "C1")
    assert "differs in the footage" in refusal(*command)


def test_deleting_people_csv_starts_a_recording_again(long_site, whole):
    (whole / "people.csv").unlink()
    before = contents(whole)
    run("predict", "detector", long_site.path, "--frames", "0", "--out", whole)
    (earlier,) = (whole / "earlier").iterdir()
    assert contents(earlier) == before and not events(whole)


def test_python_s_stream_keeps_the_events_of_the_instants_that_it_leaves_out(long_site):
    results = list(inferencer.BEVInferencer("detector", long_site.path).stream(range(17, 23)))
    assert [each.frame for each in results] == [17, 22]
    assert [each.event for each in results[1].events] == ["lost", "unseen", "recovered", "seen"]


def test_a_second_ctrl_c_gets_past_an_output_that_hangs(monkeypatch):
    monkeypatch.setattr(progress, "PATIENCE", 0)
    reached = []
    with pytest.raises(KeyboardInterrupt), progress.in_progress([1, 2], "", 2) as items:
        for _ in items:
            for count in (1, 2):
                signal.raise_signal(signal.SIGINT)
                reached.append(count)
    assert reached == [1]


def test_a_folder_with_no_record_is_refused_before_the_model_loads(long_site, tmp_path, refusal):
    old = {
        "people.csv": b"frame,time,id,x,y,score\n0,0.000,,,,\n1,0.2",
        "UNFINISHED.txt": b"",
        "mine.txt": b"",
    }
    for name, content in old.items():
        (tmp_path / name).write_bytes(content)
    assert "exists already" in refusal("predict", "absent.pth", long_site.path, "--out", tmp_path)
    assert contents(tmp_path) == old and len(list(tmp_path.iterdir())) == 3
    run("predict", "detector", long_site.path, "--frames", "0", "--out", tmp_path, "--overwrite")
    (earlier,) = (tmp_path / "earlier").iterdir()
    assert contents(earlier) | {"mine.txt": (tmp_path / "mine.txt").read_bytes()} == old
    assert (tmp_path / "camera_events.csv").read_text() == "time,camera,event,clock,detail\n"
    with open_folder(tmp_path):
        assert "Another prediction" in refusal("predict", "absent.pth", long_site.path, "--out", tmp_path)


def test_rows_that_a_user_has_spoilt_are_not_cut_off(command, tmp_path, refusal):
    stopped_at(9, *command, tmp_path)
    path = tmp_path / "people.csv"
    path.write_text(path.read_text().replace(",", ";"))
    before = contents(tmp_path)
    assert "people.csv was edited" in refusal(*command, tmp_path) and contents(tmp_path) == before


def test_a_day_s_progress_is_a_few_lines_of_a_log(caplog):
    seconds = iter(range(0, 10**6, 5))
    assert len(list(logged(range(17280), "Predicting", None, lambda: next(seconds)))) == 17280
    assert 24 <= len(caplog.messages) <= 35 and "\r" not in caplog.text


def test_a_verdict_at_the_very_end_is_in_the_file(long_site, tmp_path, monkeypatch):
    monkeypatch.setattr(Scripted, "fit", lambda _, scores, final: Fit("Too tall.") if final else None)
    run("predict", "detector", long_site.path, "--frames", "0:3", "--out", tmp_path)
    assert events(tmp_path) == [(0.4, "", "misfit")]


def test_a_verdict_that_stops_the_run_is_in_the_file_once(long_site, tmp_path, monkeypatch, refusal):
    monkeypatch.setattr(Scripted, "fit", lambda _, scores, final: Fit("Too tall.", True) if final else None)
    for _ in range(2):
        assert "Too tall" in refusal(
            "predict", "detector", long_site.path, "--frames", "0:3", "--out", tmp_path
        )
    assert events(tmp_path) == [(0.4, "", "stopped")]
