import pickle
import subprocess
import sys
from dataclasses import replace

import av
import numpy as np
import pytest

from bev_plugins.errors import InputError
from bev_plugins.geometry import Camera, Ground
from bev_plugins.people import People
from bev_plugins.visualization.minimap import Minimap, draw_tracks, track_colour
from bev_plugins.visualization.video import VideoWriter

GROUND = Ground((5e5, 5e5 + 10), (9e6, 9e6 + 5))
PICTURE = np.full((33, 47, 3), (220, 40, 90), np.uint8)
NOBODY = np.zeros((0, 2)), np.zeros(0, int)


def decoded(path):
    with av.open(str(path)) as container:
        return [(frame.time, frame.to_ndarray(format="rgb24")) for frame in container.decode(video=0)]


def colour_at(minimap, picture, offset):
    x, y = np.rint(minimap.to_pixels(GROUND.low + offset)).astype(int)
    return tuple(picture[y, x].tolist())


@pytest.mark.parametrize("fps", [0.5, 7, 30000 / 1001])
def test_a_video_is_fit_for_a_browser(tmp_path, fps):
    path = tmp_path / "new földer" / "a.mp4"
    with VideoWriter(path, fps) as video:
        for _ in range(5):
            video.write(PICTURE)
        assert not path.exists()
    assert list(path.parent.iterdir()) == [path]
    assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")
    with av.open(str(path)) as container:
        codec = container.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt, codec.height, codec.width) == ("h264", "yuv420p", 34, 48)
    times, pictures = zip(*decoded(path), strict=True)
    assert times == pytest.approx(np.arange(5) / fps)
    assert np.abs(np.array(pictures, int) - PICTURE[0, 0]).max() <= 5


def test_pictures_with_times_keep_their_pace(tmp_path):
    with VideoWriter(tmp_path / "a.mp4", 25) as video:
        for time in (100, 100.4, 101, 101.001, 103):
            video.write(PICTURE, time)
    assert [time for time, _ in decoded(tmp_path / "a.mp4")] == pytest.approx([0, 0.4, 1, 1.04, 3])


def test_ctrl_c_keeps_every_picture_so_far(tmp_path):
    with pytest.raises(KeyboardInterrupt), VideoWriter(tmp_path / "a.mp4", 25) as video:
        for _ in range(30):
            video.write(PICTURE)
        raise KeyboardInterrupt
    assert len(decoded(tmp_path / "a.mp4")) == 30


def test_a_picture_of_another_shape_is_fitted_to_the_first(tmp_path):
    with VideoWriter(tmp_path / "a.mp4", 25) as video:
        video.write(PICTURE)
        video.write(PICTURE.repeat(2, 0))
    _, (_, fitted) = decoded(tmp_path / "a.mp4")
    assert np.abs(fitted[:, :20].astype(int) - PICTURE[0, 0]).max() <= 20 and fitted[:, 28:].max() <= 20


def test_a_failure_leaves_the_old_file(tmp_path):
    path = tmp_path / "a.mp4"
    path.write_text("old")
    with pytest.raises(ValueError, match="picture"), VideoWriter(path, 25) as video:
        for picture in [PICTURE] * 30 + [PICTURE / 255]:
            video.write(picture)
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


def test_no_pictures_make_no_file(tmp_path):
    with VideoWriter(tmp_path / "a.mp4", 25):
        pass
    assert not list(tmp_path.iterdir())


def test_an_unwritable_place_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="Cannot write"), VideoWriter(tmp_path / "file/a.mp4", 25) as video:
        video.write(PICTURE)


def test_a_trail_keeps_its_colour_and_fades_in_seconds():
    minimap = Minimap(GROUND, (124, 224))
    empty = minimap.draw(*NOBODY, 0)
    for time, x in ((0, 1.5), (0.5, 5.5)):
        picture = minimap.draw(GROUND.low + np.array([[x, 3.5]]), np.array([4]), time)
    assert colour_at(minimap, picture, (5.5, 3.5)) == track_colour(4) != track_colour(5)
    assert np.argwhere((picture != empty).any(-1))[:, 0].max() < 62  # y is up
    fresh = colour_at(minimap, picture, (3.5, 3.5))
    older = colour_at(minimap, minimap.draw(*NOBODY, 2), (3.5, 3.5))
    assert max(fresh) > max(older) > max(colour_at(minimap, empty, (3.5, 3.5)))
    assert (minimap.draw(*NOBODY, 30) == empty).all()
    with pytest.raises(ValueError, match="new Minimap"):
        minimap.draw(*NOBODY, 0)


def test_outlines_are_drawn_and_memory_is_bounded():
    minimap = Minimap(GROUND, (64, 104), outlines=[GROUND.low + np.array([[5, 0], [9, 5], [5, 5]])])
    picture = minimap.draw(*NOBODY, 0)
    assert colour_at(minimap, picture, (5, 2)) > colour_at(minimap, picture, (3, 2))
    sizes = []
    for time in range(100):
        minimap.draw(np.array([GROUND.centre, [0, 0]]), np.array([time, -1]), time)
        sizes.append(len(pickle.dumps(minimap)))
    assert sizes[-1] == sizes[10]


@pytest.mark.parametrize("count", [1, 3, 7])
def test_views_stand_beside_the_minimap_with_rings_at_the_feet(count):
    target = np.append(GROUND.centre, 0)
    cameras = [Camera.looking_at("c", (90, 160), target + np.array([0, -3, 3]), target, 1.0)] * count
    images, minimap = [np.zeros((90, 160, 3), np.uint8)] * count, Minimap(GROUND, (300, 200))
    empty = draw_tracks(People([], [], cameras=cameras), {"c": images[0]}, minimap)
    people = GROUND.centre + np.array([[0, 0], [0, -50]])  # the second is behind the cameras
    picture = draw_tracks(
        People(people, [1, 1], np.array([1, 2]), 1, 1, cameras=cameras), {"c": images[0]}, minimap
    )
    assert picture.shape == empty.shape and len(picture) == 300 and not images[0].any()
    marked = np.argwhere((picture[:, :-200] == track_colour(1)).all(-1))
    assert len(marked) and not (picture == track_colour(2)).all(-1).any()
    if count == 1:
        assert np.median(marked, 0) == pytest.approx((150, 266), abs=10)


@pytest.mark.parametrize("y_sign", [1, -1])
def test_the_map_turns_the_same_way_as_the_picture_in_either_handedness(y_sign):
    camera = Camera.looking_at("c", (90, 160), (0, -6, 5), (0, 0, 0), 1.0)
    camera = replace(camera, world2cam=camera.world2cam * (1, y_sign, 1, 1))
    corner = np.array([[0.0, 0], [1, 0], [0, 1]])
    seen = camera.project_plane(corner)[0]
    mapped = Minimap.beside([camera], Ground((-2, 3), (-1, 4))).to_pixels(corner)
    assert np.linalg.det(seen[1:] - seen[0]) * np.linalg.det(mapped[1:] - mapped[0]) > 0


def test_drawing_and_importing_the_package_need_no_torch():
    program = "import sys; import bev_plugins.visualization.video; "
    subprocess.run([sys.executable, "-c", program + "exit('torch' in sys.modules)"], check=True)
