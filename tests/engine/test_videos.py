import av

from tests.engine.test_distributed import metrics, tool
from tests.helpers import run


def test_two_processes_track_and_draw_as_one_does(config, trained, tmp_path):
    tracking = tmp_path / "tracking.py"
    tracking.write_text(config.read_text() + "test_evaluator = [dict(type='TrackingMetric')]")
    one, two, model = tmp_path / "one", tmp_path / "two", trained / "model.pth"
    run("test", tracking, model, "--work-dir", one, "--video", one)
    done = tool("dist_test.sh", tracking, model, 2, "--work-dir", two, "--video", two)
    assert done.returncode == 0, done.stderr
    assert metrics(one) == metrics(two)
    assert metrics(one).keys() == {f"track/{name}" for name in ("MOTA", "IDF1", "HOTA", "IDSW")}
    for folder in (one, two):
        with av.open(folder / "Rendered.mp4") as video:
            assert len(list(video.decode(video=0))) == 7


def test_a_file_is_no_folder_for_videos(config, refusal):
    assert "Make it a folder" in refusal("test", config, "model.pth", "--video", config)
