"""The folder of a live run: restarts, changes to the site, and days. Its cameras are scripted."""

import json
import shutil
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path

import av
import pytest

from bev_plugins import inferencer, predicting
from bev_plugins.cli import main
from bev_plugins.footage import CameraEvent, Instant
from bev_plugins.locating.locator import Fit
from bev_plugins.outputs import folder_writer
from bev_plugins.scene import read_scene
from tests.cameras import PASSWORD, NetworkCamera
from tests.pipeline.scripted import EVERYTHING, Scripted, contents, events, rows, video_times

START, DAY = datetime(2027, 3, 1, 23, 59, 50).astimezone(), 5 * 86400  # midnight is frame 50


@pytest.fixture
def watch(long_site, scripted, monkeypatch, tmp_path):
    """Runs `predict` on cameras that give these frames, with C2 lost from frame `lost`; then Ctrl-C."""
    pictures = [each.images for each in read_scene(long_site.path).instants(range(10))]

    def watch(frames, *options, scene=long_site.path, lost=None, slow_by=0, black=False, extras=EVERYTHING):
        def live_scene(*given, **named):
            def instants(*_, after, unseen):
                footage.start = footage.start or START
                for frame in frames:
                    assert frame > after
                    time, is_lost = frame / footage.fps, lost is not None and frame >= lost
                    images = {
                        name: each for name, each in pictures[frame % 10].items() if name in footage.names
                    }
                    images = {"C1": images["C1"]} if is_lost else images
                    images |= {"C2": 0 * images["C2"]} if black else {}
                    news = (CameraEvent(time, "C2", "lost", "=It is gone."),) * (frame == lost)
                    clock = footage.start + timedelta(seconds=time - slow_by)
                    yield Instant(frame, time, images, 0.2, events=news, clock=clock)
                raise KeyboardInterrupt

            opened = read_scene(*given, **named)
            footage, opened.spans = opened.footage, {}
            footage.instants = instants
            return opened

        monkeypatch.setattr(predicting, "read_scene", live_scene)
        return main(list(map(str, ["predict", "detector", scene, "--out", tmp_path, *extras, *options])))

    return watch


def frames_in(folder, name="people.csv"):
    return sorted({int(row["frame"]) for row in rows(folder / name)})


def ids_in(folder, frames):
    return {
        int(row["id"]) for row in rows(folder / "people.csv") if row["id"] and int(row["frame"]) in frames
    }


def test_the_time_between_two_runs_is_unseen(watch, tmp_path):
    assert watch(range(10), lost=5) == 130
    before = (tmp_path / "people.csv").read_text()
    watch(range(35, 45))
    assert (tmp_path / "people.csv").read_text().startswith(before)
    assert frames_in(tmp_path) == frames_in(tmp_path, "zone_counts.csv") == [*range(10), *range(35, 45)]
    assert max(ids_in(tmp_path, range(10))) + 1 == min(ids_in(tmp_path, range(35, 45)))
    assert events(tmp_path) == [(1, "C2", "lost"), (2, "", "unseen"), (7, "C2", "recovered"), (7, "", "seen")]
    assert rows(tmp_path / "camera_events.csv")[0]["detail"] == "'=It is gone."
    assert datetime.fromisoformat(json.loads((tmp_path / "prediction.json").read_text())["start"]) == START
    for name, column in {"camera_events": "time", "zone_counts": "time", "zone_visits": "entered"}.items():
        for row in rows(tmp_path / f"{name}.csv"):
            assert datetime.fromisoformat(row["clock"]) == START + timedelta(seconds=float(row[column]))
    counts = [int(row["count"]) for row in rows(tmp_path / "zone_counts.csv") if row["zone"] == "all"]
    assert float(rows(tmp_path / "zones.csv")[-1]["mean_count"]) == pytest.approx(sum(counts) / 20, abs=1e-3)
    assert video_times(tmp_path) == pytest.approx([frame / 5 for frame in (*range(11), *range(35, 45))])
    with av.open(tmp_path / "tracks.mp4") as video:
        corners = [frame.to_ndarray(format="gray")[-4, -4] for frame in video.decode(video=0)]
    assert [index for index, level in enumerate(corners) if level > 70] == [10]


def test_ids_that_a_power_cut_took_from_the_files_are_not_given_again(watch, tmp_path, monkeypatch):
    add, early = folder_writer.FolderWriter.add, tmp_path.with_name(f"{tmp_path.name}-early")

    def copying(self, result):
        if result.frame == 3 and not early.exists():
            shutil.copytree(tmp_path, early)
        return add(self, result)

    monkeypatch.setattr(folder_writer.FolderWriter, "add", copying)
    watch(range(25), extras=())
    published = ids_in(tmp_path, range(25))
    shutil.copytree(early, tmp_path, dirs_exist_ok=True)
    watch(range(40, 45), extras=())
    assert min(ids_in(tmp_path, range(40, 45))) > max(published) > max(ids_in(tmp_path, range(25)))


def test_midnight_moves_the_day_aside_and_splits_no_visit(watch, tmp_path):
    watch(range(40, 60), lost=45)
    day = tmp_path / "days/2027-03-01"
    assert contents(day).keys() == contents(tmp_path).keys() - {"UNFINISHED.txt"}
    assert (frames_in(day), frames_in(tmp_path)) == ([*range(40, 50)], [*range(50, 60)])
    assert video_times(day) == video_times(tmp_path) == pytest.approx([frame / 5 for frame in range(10)])
    assert (events(day), events(tmp_path)) == ([(9, "C2", "lost")], [(10, "C2", "lost")])
    assert ids_in(day, [49]) == ids_in(tmp_path, [50])
    people = rows(day / "people.csv") + rows(tmp_path / "people.csv")
    times = {row["id"]: [each["time"] for each in people if each["id"] == row["id"]] for row in people}
    visits = [
        row for each in (day, tmp_path) for row in rows(each / "zone_visits.csv") if row["zone"] == "all"
    ]
    expected = [(track, each[0], each[-1]) for track, each in times.items() if track]
    assert sorted((row["id"], row["entered"], row["left"]) for row in visits) == sorted(expected)


def test_a_restart_days_later_closes_the_old_day(watch, tmp_path):
    watch(range(10))
    visits = (tmp_path / "zone_visits.csv").read_text()
    watch(range(3 * DAY, 3 * DAY + 5))
    (day,) = (tmp_path / "days").iterdir()
    assert (day.name, frames_in(day), events(day)) == ("2027-03-01", [*range(10)], [(2, "", "unseen")])
    assert (day / "zone_visits.csv").read_text() == visits
    assert events(tmp_path) == [(2 * 86400 + 10, "", "unseen"), (3 * 86400, "", "seen")]
    assert min(ids_in(tmp_path, range(4 * DAY))) > max(ids_in(day, range(10)))


def test_a_kill_at_any_step_of_a_roll_over_loses_nothing(watch, tmp_path, tmp_path_factory, monkeypatch):
    watch(range(44, 50), extras=["--zones"])
    copies = []

    def copying(step):
        def copy_first(*given, **named):
            copies.append(shutil.copytree(tmp_path, tmp_path_factory.mktemp("kill") / "out"))
            return step(*given, **named)

        return copy_first

    with monkeypatch.context() as patch:
        patch.setattr(shutil, "move", copying(shutil.move))
        patch.setattr(Path, "replace", copying(Path.replace))
        watch([52], extras=["--zones"])
    assert len(copies) > 12
    for copy in copies[1::2]:
        assert watch(range(70, 73), "--out", copy, extras=["--zones"]) == 130
        (day,) = (copy / "days").iterdir()
        assert frames_in(day) == frames_in(day, "zone_counts.csv") == [*range(44, 50)]
        assert frames_in(copy) == frames_in(copy, "zone_counts.csv") and frames_in(copy)[-3:] == [70, 71, 72]
        visitors = [
            row["id"]
            for each in (day, copy)
            for row in rows(each / "zone_visits.csv")
            if row["zone"] == "all"
        ]
        assert sorted(map(int, visitors)) == sorted(ids_in(day, range(99)) | ids_in(copy, range(99)))
        assert not list(copy.rglob("*.part"))


def test_a_site_may_be_looked_after_but_another_command_is_refused(watch, long_site, tmp_path, capsys):
    watch(range(5), "--camera", "C1", extras=["--zones", "--video"])

    def rezone(scene):
        scene["zones"] = {"all": scene["zones"]["all"], "new": scene["zones"]["all"]}

    assert watch(range(10, 15), scene=long_site.edited(rezone)) == 130
    assert frames_in(tmp_path) == [*range(5), *range(10, 15)]
    zones = [row["zone"] for row in rows(tmp_path / "zone_counts.csv")]
    assert {row["zone"]: zones.count(row["zone"]) for row in rows(tmp_path / "zones.csv")} == {
        "all": 10,
        "new": 5,
        '\'=west, "é"': 5,
    }
    assert len(video_times(tmp_path, "tracks.1.mp4")) + len(video_times(tmp_path)) == 11
    assert "the cameras" in json.loads((tmp_path / "prediction.json").read_text())["changes"][0]["changed"]

    def widen(scene):
        scene["ground"]["x"] = [-1, 5.5]

    before = contents(tmp_path)
    assert watch([20], "--frames", "20:") == watch([20], scene=long_site.edited(widen, "other.yaml")) == 1
    assert contents(tmp_path) == before and "differs in the ground." in capsys.readouterr().err
    assert watch(range(20, 25), scene=long_site.edited(widen)) == 130  # the same file, edited
    assert (tmp_path / "days/2027-03-01/people.csv").read_bytes() == before["people.csv"]
    assert frames_in(tmp_path) == [*range(20, 25)]


def test_a_camera_that_went_black_is_still_known_to_be_after_a_restart(watch, tmp_path, caplog):
    watch(range(10), black=True, extras=())
    watch(range(20, 30), black=True, extras=())
    assert [event for _, camera, event in events(tmp_path) if camera] == ["black"]
    assert sum(": black." in line for line in caplog.messages) == 1
    watch(range(31, 50), extras=())
    assert [event for _, camera, event in events(tmp_path) if camera] == ["black", "recovered"]


def test_a_real_stream_carries_on_at_another_address_and_none_is_stored(long_site, scripted, tmp_path):
    class Brief(Scripted):
        def stream(self, instants):
            yield from islice(super().stream(instants), 3)
            raise KeyboardInterrupt

    inferencer.BoxLocator = Brief
    pictures = [each.images["C1"] for each in read_scene(long_site.path).instants(range(10))]
    for _ in range(2):
        with NetworkCamera("mjpeg", pictures, rate=10) as camera:
            only = {"name": "C1", "source": camera.url, "calibration": "C1.yml"}
            scene = long_site.edited(lambda scene, only=only: scene.update(cameras=[only]), "streaming.yaml")
            assert main(["predict", "detector", str(scene), "--out", str(tmp_path)]) == 130
    assert frames_in(tmp_path) and "not running" in "".join(
        map(Path.read_text, tmp_path.rglob("*events.csv"))
    )
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert PASSWORD.encode() not in stored and b"127.0.0.1" not in stored


def test_the_clock_column_follows_a_machine_s_clock_that_is_set_back(watch, tmp_path):
    watch(range(2), extras=["--zones"])
    watch(range(2, 4), slow_by=3600, extras=["--zones"])
    clocks = [datetime.fromisoformat(row["clock"]) for row in rows(tmp_path / "zone_counts.csv")[::2]]
    assert [(each - START).total_seconds() for each in clocks] == pytest.approx([0, 0.2, -3599.6, -3599.4])
    assert [event for _, _, event in events(tmp_path)] == ["unseen", "seen"]


def test_a_live_run_may_be_tuned_and_another_fps_begins_new_files(watch, long_site, tmp_path):
    watch(range(5), extras=())
    assert watch(range(10, 15), "--rate", 2, "--threshold", 0.6, extras=()) == 130
    (change,) = json.loads((tmp_path / "prediction.json").read_text())["changes"]
    assert change == {"time": 2, "changed": ["--threshold", "--rate"]}
    for frames in (range(8, 10), range(12, 14)):
        assert watch(frames, scene=long_site.edited(lambda scene: scene.update(fps=2)), extras=()) == 130
    (day,) = (tmp_path / "days").iterdir()
    assert frames_in(day) == [*range(5), *range(10, 15)] and events(day)[-1] == (3, "", "unseen")
    assert sorted({float(row["time"]) for row in rows(tmp_path / "people.csv")}) == [4, 4.5, 6, 6.5]
    assert [each[::2] for each in events(tmp_path)] == [
        (3.2, "unseen"),
        (4, "seen"),
        (5, "unseen"),
        (6, "seen"),
    ]


@pytest.mark.parametrize("is_deleted", [False, True])
def test_rows_are_not_written_to_a_file_that_a_user_has_replaced(watch, tmp_path, is_deleted):
    def frames():
        yield from range(5)
        text = (tmp_path / "people.csv").read_text()
        (tmp_path / "people.csv").unlink()
        if is_deleted:
            shutil.rmtree(tmp_path)
        else:
            (tmp_path / "people.csv").write_text(text, newline="\r\n")
        yield from range(5, 10)

    assert watch(frames(), extras=["--zones"]) == 130
    assert frames_in(tmp_path) == frames_in(tmp_path, "zone_counts.csv") == [*range(5 * is_deleted, 10)]


def test_a_model_that_replaces_one_that_fitted_must_fit_too(watch, monkeypatch):
    monkeypatch.setattr(Scripted, "fit", lambda *_: Fit())
    monkeypatch.setattr(inferencer, "load_detector", lambda *_: None)
    watch(range(2), extras=())
    monkeypatch.setattr(Scripted, "fit", lambda *_: Fit("Nonsense.", hopeless=True))
    assert watch(range(5, 7), extras=()) == 130
    assert watch(range(10, 12), "--detector", "other", extras=()) == 1
