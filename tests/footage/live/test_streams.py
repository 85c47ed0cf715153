"""Live cameras through outages, hangs, new sizes and restarts."""

import gc
import threading
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import av
import numpy as np
import pytest

from bev_plugins.errors import InputError
from bev_plugins.footage import addresses, stream
from bev_plugins.frames import FrameRanges
from bev_plugins.locating.locator import cameras_for
from bev_plugins.scene import read_scene
from bev_plugins.scene.known_sizes import load_known_sizes, save_known_sizes
from tests.cameras import PASSWORD
from tests.footage.live.runs import Run
from tests.helpers import PATIENCE, wait_for
from tests.recordings import SIZE, number_of, picture, scene_of, shown, write_points


def watcher_of(name):
    return next(each for each in threading.enumerate()[::-1] if each.name.endswith(f"camera '{name}'"))


@pytest.mark.parametrize("protocol", ["rtsp", "mjpeg", "hls"])
def test_a_late_camera_joins_and_outlives_an_outage_and_a_new_size(
    protocol, tmp_path, stack, camera, caplog, capfd, monkeypatch
):
    (served := camera(protocol)).stop()
    run = Run(stack, tmp_path, {"a": served.url})
    assert (run.scene.fps, run.scene.spans, run.scene.footage.start) == (25, {}, None)
    assert "refused" in run.showing().events[0].detail
    served.start()
    first = run.showing("a")
    assert run.words("a") == ["lost", "recovered"]
    assert first.clock == run.scene.footage.start + timedelta(seconds=first.time) and not first.origins
    (joined,), (known,) = cameras_for(first, run.scene.cameras), read_scene(tmp_path).cameras
    assert joined.to_dict() == known.to_dict()

    served.stop()
    run.until(lambda _: run.words("a").count("lost") > 1)
    served.start()
    run.showing("a")
    served.show([picture(77)] * 5, (96, 128))
    last = run.until(
        lambda instant: (
            instant.images and number_of(instant.images["a"]) == 77 and "resized" in run.words("a")
        )
    )
    assert last.images["a"].shape == (*SIZE, 3)
    assert run.words("a")[:4] == ["lost", "recovered"] * 2 and run.words("a").count("resized") == 1
    assert "Traceback" not in (printed := "".join(capfd.readouterr()))
    assert [each.time for each in run.events] == sorted(each.time for each in run.events)
    assert all(f"{each.event}. {each.detail}" in caplog.text for each in run.events)
    assert PASSWORD not in caplog.text + printed + repr(vars(run.scene)) + str(run.events)


@pytest.mark.parametrize("frames", [None, range(0, 10**9, 3)])
def test_an_outage_is_dated_from_the_last_picture(frames, tmp_path, stack, camera):
    served = camera()
    footage = read_scene(scene_of(tmp_path, {"a": served.url})).footage
    instants = stack.enter_context(closing(footage.instants(frames, unseen=True)))
    seen = next(each for each in instants if each.images)
    served.stop()
    while (instant := next(instants)).images:
        seen = instant
    noticed = (datetime.now(UTC) - footage.start).total_seconds()
    assert instant.frame == seen.frame + (frames.step if frames else 1) and not instant.duration
    lost = instant.events[-1]
    assert lost.event == "lost" and seen.time <= lost.time
    waited = time.monotonic() - watcher_of("a")._newest.time
    assert lost.time <= max(seen.time, noticed - waited + 0.1) and waited > stream.LOST_AFTER


def test_a_slow_caller_loses_frames_but_no_events(tmp_path, stack, camera):
    one, other = camera(), camera()
    run = Run(stack, tmp_path, {"a": one.url, "b": other.url})
    first, watcher = run.showing("a", "b"), watcher_of("b")
    other.stop()
    wait_for(lambda: watcher._outage(time.monotonic()))
    other.start()
    wait_for(lambda: not watcher._outage(time.monotonic()))
    later = next(run.instants)
    assert later.frame >= first.frame + 7
    assert [each.event for each in later.events if each.camera == "b"][:2] == ["lost", "recovered"]


@pytest.mark.parametrize("protocol", ["rtsp", "mjpeg"])
def test_a_camera_that_hangs_is_connected_to_again(protocol, tmp_path, stack, camera, monkeypatch):
    served = camera(protocol)
    run = Run(stack, tmp_path, {"a": served.url})
    monkeypatch.setattr(addresses, "TIMEOUT", 0.5)
    run.showing("a")
    served.hung, before = True, served.connections
    run.until(lambda instant: served.connections > before and not instant.images)
    served.hung = False
    run.showing("a")
    assert run.words("a")[-2:] == ["lost", "recovered"]


def test_a_picture_from_before_a_hang_is_not_given_as_new(camera, monkeypatch):
    served, waits = camera("rtsp"), []
    address = addresses.Address("a", served.url)
    container = av.open(
        served.url, options={"rtsp_flags": "prefer_tcp", "fpsprobesize": "0"}, timeout=(30, 0.4)
    )
    monkeypatch.setattr(addresses, "TIMEOUT", 0.4)
    served.hung, last = True, time.monotonic()
    with container, pytest.raises(InputError, match="No picture"):
        for _ in stream._packets(address, container, threading.Event()):
            waits.append(time.monotonic() - last)
            last = time.monotonic()
    assert max(waits, default=0) < 0.4


def test_hls_plays_its_segments_picture_by_picture(tmp_path, stack, camera):
    served, numbers = camera("hls", rate=20, group=10), []
    run = Run(stack, tmp_path, {"a": served.url})
    run.until(
        lambda each: (
            numbers.extend(map(number_of, each.images.values())) or len({n % 10 for n in numbers}) > 7
        )
    )
    assert (np.diff(numbers) % 100 < 50).all()


@pytest.mark.parametrize("encrypted", [False, True])
def test_other_cameras_keep_in_step_with_hls(encrypted, tmp_path, stack, camera):
    served = {protocol: camera(protocol, rate=20, group=10) for protocol in ("hls", "mjpeg")}
    served["hls"].encrypted, urls = encrypted, {name: each.url for name, each in served.items()}

    def are_in_step(instant):  # a segment is ten pictures
        return len(instant.images) == 2 and np.ptp(list(map(number_of, instant.images.values()))) <= 2

    run = Run(stack, tmp_path, urls)
    assert len({run.until(are_in_step).frame for _ in range(10)}) == 10


def test_slow_cameras_keep_in_step_whatever_their_protocols(tmp_path, stack, camera):
    urls = {protocol: camera(protocol, rate=4, group=2).url for protocol in ("rtsp", "mjpeg", "hls")}

    def are_in_step(instant):
        return len(instant.images) == 3 and len(set(map(number_of, instant.images.values()))) == 1

    run = Run(stack, tmp_path, urls)
    assert len({run.until(are_in_step).frame for _ in range(5)}) == 5


def test_a_playlist_that_stalls_leaves_the_site_unseen_before_it_is_lost(
    tmp_path, stack, camera, monkeypatch
):
    monkeypatch.setattr(stream, "STALL", PATIENCE)
    served = camera("hls")
    run = Run(stack, tmp_path, {"a": served.url})
    for _ in range(2 * stream.INTERVALS):
        run.showing("a")
    served.hung = True
    run.showing()
    assert not run.words("a")


def test_a_playlist_that_no_longer_grows_is_not_played(tmp_path, stack, camera, monkeypatch):
    served = camera("hls")
    served.hung = True
    run = Run(stack, tmp_path, {"a": served.url})
    monkeypatch.setattr(addresses, "TIMEOUT", 0.2)
    assert not next(run.instants).images


def test_a_slow_camera_is_not_lost_and_its_repeats_are_marked(tmp_path, stack, camera, monkeypatch):
    monkeypatch.setattr(stream, "STALL", PATIENCE)
    slow, fast, seen = camera(rate=2), camera(), []  # slower than LOST_AFTER
    run = Run(stack, tmp_path, {"slow": slow.url, "fast": fast.url})

    def has_enough(instant):
        if "slow" in instant.images:
            seen.append((number_of(instant.images["slow"]), "slow" in instant.repeated))
        return len(dict(seen)) > 2 and any(repeated for _, repeated in seen)

    run.until(has_enough)
    assert not run.words("slow")
    assert all(repeated == (number == before) for (before, _), (number, repeated) in pairwise(seen))


def test_a_run_that_carries_on_counts_on_even_if_the_clock_is_behind(tmp_path, camera):
    footage = read_scene(scene_of(tmp_path, {"a": camera().url})).footage
    with pytest.raises(InputError, match="live stream"):
        len(footage.frames)
    for hours, least in [(1, 90_000), (-1, 501)]:
        footage.start = start = datetime.now(UTC) - timedelta(hours=hours)
        before, instant = datetime.now(UTC), next(footage.instants(after=500))
        assert least <= instant.frame < least + 25 * PATIENCE and footage.start == start
        assert before - timedelta(seconds=0.1) < instant.clock < datetime.now(UTC) + timedelta(seconds=0.1)


def test_a_camera_that_is_down_at_a_restart_is_lost_from_then(tmp_path, camera):
    (served := camera()).stop()
    footage = read_scene(scene_of(tmp_path, {"a": served.url}), lenient=True).footage
    footage.start = datetime.now(UTC) - timedelta(hours=1)
    (lost,) = next(footage.instants(after=500, unseen=True)).events
    assert lost.event == "lost" and lost.time >= 3600


def test_a_live_scene_stops_after_the_frames_asked_for_each_time(tmp_path, camera):
    scene = read_scene(scene_of(tmp_path, {"a": camera().url}))
    for _ in range(2):
        found = shown(scene, FrameRanges.parse("0:6:2"))
        assert found and set(found) <= {0, 2, 4}


def test_a_late_camera_that_its_calibration_does_not_fit_is_left_out(tmp_path, stack, camera):
    (served := camera()).stop()
    served.show(size=(64, 48))
    run = Run(stack, tmp_path, {"a": {"source": served.url, "calibrated_size": [640, 480]}}, (480, 640))
    served.start()
    run.until(lambda _: "other proportions" in str(run.events))
    served.show(size=(240, 320))
    assert run.showing("a").cameras["a"].size == (240, 320)


def test_a_size_is_known_again_until_the_calibration_changes(tmp_path, camera):
    served, file = camera(), tmp_path / "sizes.json"
    first = read_scene(scene_of(tmp_path, {"a": served.url}))
    save_known_sizes(file, first.known_sizes)
    served.show(size=(96, 128))
    again = read_scene(tmp_path, known_sizes=load_known_sizes(file))
    assert again.cameras[0].to_dict() == first.cameras[0].to_dict()
    instant = next(again.instants())
    assert instant.images["a"].shape[:2] == SIZE and instant.events[0].event == "resized"
    older = tmp_path / "older.json"
    older.write_text(file.read_text().replace('"fingerprint":"', '"calibration":"0'))
    assert read_scene(tmp_path, known_sizes=load_known_sizes(older)).cameras[0].size == SIZE
    write_points(tmp_path / "points.csv", (96, 128))
    assert read_scene(tmp_path, known_sizes=load_known_sizes(file)).cameras[0].size == (96, 128)


def test_reconnecting_leaks_no_threads_or_containers(tmp_path, stack, camera, monkeypatch):
    served = camera()
    monkeypatch.setattr(stream, "RETRY", 0)
    monkeypatch.setattr(served, "_taken", lambda _: [(0, served._encoded[0])] * 3)  # and hangs up
    run = Run(stack, tmp_path, {"a": served.url})
    run.showing("a")
    threads, before = threading.active_count(), served.connections
    run.until(lambda _: served.connections > before + 200)
    watcher = watcher_of("a")
    run.instants.close()
    watcher.join(PATIENCE)
    wait_for(lambda: threading.active_count() < threads)
    gc.collect()
    assert sum(type(each) is av.container.InputContainer for each in gc.get_objects()) < 10
