from dataclasses import replace

import numpy as np
import pytest

from bev_plugins.geometry import Camera, Ground, OpenCVLens, TsaiLens
from bev_plugins.synthetic import Crowd, Renderer, walk

GROUND = Ground((-4, 4), (-4, 4))
PINHOLE = Camera.looking_at("pinhole", (144, 256), (0, -6, 3), (0, 0, 0.8), 1.2)
CAMERAS = [
    PINHOLE,
    replace(PINHOLE, name="opencv", lens=OpenCVLens(-0.35, 0.1, 0.01, -0.01)),
    replace(PINHOLE, name="tsai", lens=TsaiLens(0.6)),
    replace(PINHOLE, name="reflected", world2cam=PINHOLE.world2cam * [-1, 1, 1, 1]),
    Camera.looking_at("overhead", (144, 256), (0, 0, 7), (0, 0, 0), 1.2),
    Camera.looking_at("level", (144, 256), (0, -6, 1.3), (0, 0, 1.3), 1.2),
]
LEVEL = 5


@pytest.fixture(scope="module")
def renderer():
    return Renderer(CAMERAS, GROUND, seed=0)


@pytest.fixture
def changed(renderer, monkeypatch):
    """Per camera, which pixels the bodies of a crowd change."""
    monkeypatch.setattr("bev_plugins.synthetic.renderer.paint_shadows", lambda *_: None)
    empty = renderer.render(standing({}))
    return lambda crowd: [(a != b).any(-1) for a, b in zip(renderer.render(crowd), empty, strict=True)]


def standing(people):
    positions = np.array(list(people.values()), float).reshape(-1, 2)
    return Crowd(0, 0.0, np.array(list(people), int), positions, np.zeros_like(positions))


def test_pixels_depend_on_the_seed_and_not_on_the_order(renderer):
    crowds = walk(GROUND, range(3), 2, people=6, seed=0)
    forwards = [renderer.render(crowd) for crowd in crowds]
    assert forwards[0][0].shape == (144, 256, 3) and forwards[0][0].dtype == np.uint8
    twin = Renderer(CAMERAS, GROUND, seed=0)
    assert np.array_equal(forwards[::-1], [twin.render(crowd) for crowd in crowds[::-1]])
    assert not np.array_equal(forwards[0][0], Renderer([PINHOLE], GROUND, seed=1).render(crowds[0])[0])


def test_looks_depend_on_the_id_and_not_on_the_company(renderer):
    alone = renderer.render(standing({4: (-2, 0)}))[0][:, :128]
    assert np.array_equal(alone, renderer.render(standing({1: (3, 0), 4: (-2, 0)}))[0][:, :128])
    assert not np.array_equal(alone, renderer.render(standing({5: (-2, 0)}))[0][:, :128])
    statures = renderer.statures(np.arange(-1, 30))
    assert 1.5 <= statures.min() < statures.max() - 0.2 <= 1.75


@pytest.mark.parametrize("position", [(0, 0), (3.2, 0.5), (-3, 1)])
def test_a_person_stands_where_the_label_projects(renderer, changed, position):
    person = 3
    heights = np.linspace(0, renderer.statures([person])[0], 50)
    for camera, mask in zip(CAMERAS, changed(standing({person: position})), strict=True):
        axis, _ = camera.project(np.array([[*position, height] for height in heights]))
        drawn = np.argwhere(mask)[:, ::-1]
        assert np.linalg.norm(drawn[:, None] - axis, axis=-1).min(0).max() < 2, camera.name
        assert np.linalg.norm(drawn.mean(0) - axis[27]) < 3, camera.name
        if camera.name != "overhead":
            assert abs(drawn[:, 1].min() - axis[-1, 1]) < 2.5, camera.name
            assert abs(drawn[:, 1].max() - axis[0, 1]) < 4, camera.name


@pytest.mark.parametrize("order", [1, -1])
def test_the_nearer_person_hides_the_farther(renderer, order):
    near, far = (1, (0, -2)), (2, (0, -1))
    (u, v), _ = CAMERAS[LEVEL].project(np.array([0, -2, 1.2]))
    chest = np.s_[int(v) - 2 : int(v) + 3, int(u) - 2 : int(u) + 3]
    both, only_near, only_far = (
        renderer.render(standing(dict(people)))[LEVEL][chest]
        for people in ([near, far][::order], [near], [far])
    )
    assert np.array_equal(both, only_near) and not np.array_equal(both, only_far)


def test_people_behind_and_against_the_camera(changed):
    assert not changed(standing({1: (0, -7)}))[LEVEL].any()
    assert changed(standing({1: (0, -5.6)}))[LEVEL].mean() > 0.3
    with np.errstate(invalid="raise", divide="raise"):
        for y in np.linspace(-6.3, -5.7, 7):
            changed(standing({1: (0, y), 2: (0.7, y)}))


def test_shadows_darken_the_ground(renderer):
    empty, peopled = (renderer.render(standing(people))[4].astype(int) for people in ({}, {1: (0, 0)}))
    v, u = np.mgrid[:144, :256]
    beside = (peopled - empty)[np.hypot(u - 127.5, v - 71.5) > 14]
    assert beside.max() == 0 and beside.min() < -15


def test_walkers_move_their_limbs(renderer):
    def picture(time, speed):
        return renderer.render(replace(standing({1: (0, 0)}), time=time, velocities=np.array([[speed, 0]])))[
            0
        ]

    assert np.array_equal(picture(0, 0.0), picture(0.3, 0.0))
    assert not np.array_equal(picture(0, 1.3), picture(0.3, 1.3))
