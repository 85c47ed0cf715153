"""Labels under edits of their scene. In these files, a person's y is 2 plus the second of the label."""

import numpy as np
import pytest

from bev_plugins.cli import main
from bev_plugins.datasets import SceneDataset
from bev_plugins.errors import InputError
from bev_plugins.geometry import Ground
from bev_plugins.scene import read_scene
from bev_plugins.scene.labels import read_scene_labels
from tests.sites import GROUND, write_site

WITH_GROUND = "frame,x,y,x_min,x_max,y_min,y_max\n"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """20 pictures, which last 4 s at 5 a second."""
    return write_site(tmp_path_factory.mktemp("site"), cameras=1, size=(48, 80), video=False)


@pytest.fixture
def scene_with(site, tmp_path):
    def write(text, **keys):
        (tmp_path / "labels.csv").write_text(text)
        return site.edited(lambda scene: scene.update(labels=str(tmp_path / "labels.csv"), **keys))

    return write


@pytest.fixture
def fit(scene_with):
    return lambda text, **keys: read_scene_labels(read_scene(scene_with(text, **keys)))


def timed(frames, rate, write=lambda second: f"{second:.3f}"):
    return "frame,time,x,y\n" + "".join(f"{n},{write(n / rate)},1,{2 + n / rate}\n" for n in frames)


def seconds(labels):
    assert not labels.faults
    return {frame: round(people[0, 1] - 2, 6) for frame, people in labels.positions.items()}


def test_labels_keep_their_moments_at_any_pair_of_rates(fit):
    rng, rates = np.random.default_rng(0), [4, 5, 7.5, 12, 24, 25, 30000 / 1001, 30, 60]
    for then, now in rng.choice(rates, (40, 2)).tolist():
        moments = np.arange(int(19 / now * then) + 1)
        moments = moments[(rng.random(len(moments)) < 0.6) | (moments == moments[-1])] / then
        found = seconds(fit(timed(np.rint(moments * then).astype(int), then), fps=now))
        gaps = abs(np.arange(20)[:, None] / now - moments)
        for frame, second in found.items():
            assert abs(frame / now - second) == pytest.approx(gaps[frame].min(), abs=1e-3)
            assert abs(frame / now - second) <= min(0.5 / now, 0.1) + 2e-3
        certain = gaps.min(0) < min(0.5 / now, 0.1) - 2e-3
        assert set(gaps.argmin(0)[certain].tolist()) <= set(found)
        assert len(set(found.values())) == len(found) and list(found) == sorted(found)


def test_moments_with_no_picture_of_their_own_are_left_out_and_never_merged(fit):
    labels = fit(timed([12, 13, 14, 19, 25, 38], 25), fps=2)
    assert seconds(labels) == {1: pytest.approx(0.5, abs=0.021), 2: 1.0, 3: 1.52}
    assert [len(people) for people in labels.positions.values()] == [1, 1, 1]
    assert "25 a second and the scene's 2," in labels.warnings[0] and "3 of its 6" in labels.warnings[1]


def test_rows_with_no_time_count_as_the_others_do(fit):
    labels = fit(timed([0, 3, 6], 2.5) + "3,,4,5\n4,,1,3.6\n5,,,\n")
    assert {frame: len(people) for frame, people in labels.positions.items()} == {
        0: 1,
        6: 2,
        8: 1,
        10: 0,
        12: 1,
    }


def test_a_spreadsheets_rounding_does_not_hide_a_changed_rate(fit):
    labels = fit(timed(range(0, 40, 7), 12, lambda second: f"{second:.1f}"))
    assert list(labels.positions) == [0, 3, 6, 9, 12, 15]
    assert all(abs(frame / 5 - second) <= 0.101 for frame, second in seconds(labels).items())


def test_whole_seconds_at_a_nearby_rate_are_not_taken_for_rounding(fit):
    assert seconds(fit(timed([0, 4, 8, 12], 4))) == {0: 0, 5: 1, 10: 2, 15: 3}


@pytest.mark.parametrize(
    "write",
    [
        lambda second: f"{second:.3f}",
        lambda second: f"{second:.0f}",
        lambda second: int(second),
        lambda second: round(1000 * second),
        lambda second: f"{1_790_000_000 + second:.3f}",
        lambda second: f"{50_400 + second:.0f}",
        lambda second: f"00:00:{second:06.3f}",
        lambda second: 0,
        lambda second: "",
        lambda second: 0.2 if second > 3 else second,  # copied from frame 1
    ],
)
def test_other_times_that_show_no_change_of_rate_move_nothing(fit, write):
    frames = [1, 2, 3, 7, 11, 14, 19]
    labels = fit(timed(frames, 5, write))
    assert seconds(labels) == {frame: frame / 5 for frame in frames} and not labels.warnings


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (timed(range(10), 5) + "12,3.7,1,3\n", "frame 12 has the time 3.7"),
        (timed(range(10), 2.5) + "15,3.0,1,3\n", "frame 15 has the time 3,"),
        (timed(range(10), 5, lambda second: second + 1.5), "fits neither"),
        (timed(range(10), 5, lambda second: second / 60), "scene's seconds"),
        (timed(range(10), 12, lambda second: round(1000 * second)), "scene's seconds"),
        (timed(range(10), 2), "such as 9, at 4.5 s, are not in the footage"),
        (WITH_GROUND + "0,1,3,0,2,2,7\n0,4,4,3,5,2,7\n", "no area for frame 0"),
        (WITH_GROUND + "0,21,3,20,25,2,7\n", "nobody in it is on the scene's present ground"),
        (WITH_GROUND + "0,100,300,-1,5,2,7\n", "in metres"),
    ],
)
def test_check_and_training_refuse_alike(scene_with, text, cause, tmp_path, capsys):
    path = scene_with(text)
    with pytest.raises(InputError, match=cause) as refusal:
        SceneDataset(str(path), "train", (64, 96))
    assert main(["check", str(path), "--out", str(tmp_path)]) == 1
    assert f"fault: {refusal.value}" in capsys.readouterr().out


def test_each_frame_has_the_ground_that_its_rows_state(fit):
    labels = fit(WITH_GROUND + "0,1,3,-1,2,2,7\n0,1,4\n1,,,0,5,2,7\n2,1,3,,,,\n")
    assert [ground.x for ground in labels.grounds.values()] == [(-1, 2), (0, 5), (0, 2)]
    assert "67% of the ground is neither learnt nor scored" in labels.warnings[0]
    assert fit("frame,x,y\n0,1,3\n").grounds == {0: GROUND}


def test_boxes_in_pixels_are_not_taken_for_the_labelled_ground(fit):
    labels = fit("frame,x,y,xmin,ymin,xmax,ymax\n0,1,3,10,5,20,40\n0,2,4,50,8,60,44\n1,1,3,0,0,9,30\n")
    assert labels.grounds == {0: GROUND, 1: GROUND} and not labels.faults and not labels.warnings


def test_a_narrowed_ground_is_no_fault_however_many_people_it_leaves_out(fit):
    labels = fit(WITH_GROUND + "0,1,3,-1,30,2,7\n" + "0,20,3,-1,30,2,7\n" * 5)
    assert not labels.faults and not labels.warnings
    assert labels.grounds == {0: Ground((-1, 30), (2, 7))} and len(labels.positions[0]) == 6
