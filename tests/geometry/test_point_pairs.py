from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from bev_plugins.datasets.terrace import CALIBRATION, SENSOR
from bev_plugins.errors import InputError
from bev_plugins.geometry import (
    Camera,
    Ground,
    OpenCVLens,
    camera_from_points,
    read_calibration,
    read_point_pairs,
    tsai_camera,
)

GROUND = Ground((-0.5, 7.0), (-1.5, 9.5))
CAMERA = Camera.looking_at("a", (720, 1280), (-2, -3, 4), (2.3, 2.5, 0), 1.2)
POSITIONS = np.array([[0, 0], [6, 1], [6, 8], [0, 7], [3, 4], [2, 1], [1, 3], [5, 5.0]])
PIXELS = CAMERA.project_plane(POSITIONS)[0]


def fit(pixels, positions, size=CAMERA.size):
    return camera_from_points("a", size, pixels, positions, Path("roof.csv"))


def misses(found, true, positions):
    """Mean metres, across the line of sight, by which points in view at 0, 0.9 and 1.8 m are misplaced."""
    means = []
    for height in (0, 0.9, 1.8):
        points = np.column_stack([positions, np.full(len(positions), height)])
        pixels, seen = true.project(points)
        errors = np.linalg.norm(found.project(points)[0] - pixels, axis=1) * true.depth(points)
        means.append(errors[seen].mean() / true.cam2img[0, 0])
    return np.array(means)


def noisy_misses(cameras, ground, seeds):
    """From eight pairs a camera, at random places in its view, with a pixel of noise along each axis."""
    results = []
    for seed in range(seeds):
        rng, true = np.random.default_rng(1000 + seed), cameras[seed % len(cameras)]
        positions = rng.uniform(ground.low, ground.high, (500, 2))
        pixels, seen = true.project_plane(positions)
        found = fit(pixels[seen][:8] + rng.normal(0, 1, (8, 2)), positions[seen][:8], true.size)
        results.append(misses(found, true, positions[seen]))
    print(f"cm: {np.mean(results, 0) * 100} at each height, {np.mean(results, 1).max() * 100} at worst")
    return np.mean(results, 0)


@pytest.mark.parametrize("count", [4, 8])
@pytest.mark.parametrize("mirror", [1, -1])
@pytest.mark.parametrize("origin", [(0, 0), (512345.678, 5412345.678)])
def test_exact_pairs_give_the_whole_camera_in_any_coordinates(count, mirror, origin):
    positions = POSITIONS * (1, mirror) + origin
    found = fit(PIXELS[:count], positions[:count])
    np.testing.assert_allclose(found.centre - (*origin, 0), CAMERA.centre * (1, mirror, 1), atol=0.05)
    heads = found.project_plane(positions, 1.8)[0]
    np.testing.assert_allclose(heads, CAMERA.project_plane(POSITIONS, 1.8)[0], atol=2)
    assert found.is_reflected == (mirror < 0)


def test_the_lens_is_found_too():
    true = replace(CAMERA, lens=OpenCVLens(-0.3, 0.1))
    assert misses(fit(true.project_plane(POSITIONS)[0], POSITIONS), true, GROUND.spots()).max() < 0.02


def test_noisy_pairs_on_terrace():
    tsai = [SENSOR | {key: values[index] for key, values in CALIBRATION.items()} for index in range(4)]
    assert (
        noisy_misses([tsai_camera("a", each).resized((288, 360)) for each in tsai], GROUND, 100).max() < 0.05
    )


def test_noisy_pairs_on_wildtrack(reference):
    folder = reference / "wildtrack-labels/calibrations"
    files = zip(
        *(sorted((folder / kind).glob("*.xml")) for kind in ("intrinsic_original", "extrinsic")), strict=True
    )
    cameras = [read_calibration("a", (1080, 1920), paths, 0.01) for paths in files]
    assert noisy_misses(cameras, Ground((-3, 9), (-9, 27)), 100).max() < 0.05


def shifted(index, by):
    return POSITIONS + np.outer(np.arange(8) == index, by)


ROW = np.column_stack([np.arange(6.0), np.arange(6.0) + 1])


@pytest.mark.parametrize(
    ("pixels", "positions", "cause"),
    [
        (PIXELS[:0], POSITIONS[:0], "0 places"),
        (PIXELS[[0, 1, 2, 2]], POSITIONS[[0, 1, 2, 2]], "3 places"),
        (CAMERA.project_plane(ROW)[0], ROW, "collinear on the ground"),
        (CAMERA.project_plane(np.vstack([ROW, [5, 1]]))[0], np.vstack([ROW, [5, 1]]), "collinear"),
        (PIXELS * 2, POSITIONS, "outside the 1280 x 720"),
        (PIXELS / (1280, 720), POSITIONS, "bunched"),
        (PIXELS, shifted(4, (1, 0)), r": pair 5 \([^()]*\) disagrees"),
        (PIXELS, shifted(0, (0, 1000)), r": pair 1 \([^()]*\) disagrees"),
        (PIXELS, POSITIONS[[0, 2, 1, 3, 4, 5, 6, 7]], r": pair 2 \([^()]*\) and pair 3 \([^()]*\) disagree"),
        (PIXELS, POSITIONS[[3, 0, 5, 7, 1, 2, 4, 6]], "no camera fits"),
        (PIXELS[:4], POSITIONS[[1, 0, 2, 3]], "no camera fits"),
    ],
)
def test_bad_pairs_are_named(pixels, positions, cause):
    with pytest.raises(InputError, match=f"roof.csv.*{cause}"):
        fit(pixels, positions)


def test_a_spreadsheet_s_file_in_centimetres(tmp_path):
    (tmp_path / "p.csv").write_text("\ufeffRoof\n\nName;X (cm);Y (cm);U;V\ndrain;150,5;-20;10,5;7\n;;;;\n")
    pixels, positions = read_point_pairs(tmp_path / "p.csv", 0.01)
    assert pixels.tolist() == [[10.5, 7]]
    np.testing.assert_allclose(positions, [[1.505, -0.2]])


@pytest.mark.filterwarnings("error")
def test_nonsense_gives_a_finite_camera_or_one_line():
    rng = np.random.default_rng(0)
    for count in (4, 4, 4, 4, 5, 5, 6, 40):
        pixels = rng.uniform(0, 700, (count, 2))
        try:
            camera = fit(pixels, rng.normal(0, 10.0 ** rng.integers(-3, 9), (count, 2)))
        except InputError as error:
            assert "\n" not in str(error)
        else:
            assert np.isfinite(camera.world2cam).all() and camera.centre[2] > 0


def test_a_pixel_at_the_edge_is_allowed_what_a_real_lens_may_add():
    positions = np.vstack([POSITIONS, CAMERA.to_plane(np.array([[1250.0, 380]]))])
    assert misses(fit(np.vstack([PIXELS, [1250, 410]]), positions), CAMERA, GROUND.spots())[0] < 0.1
    with pytest.raises(InputError, match="pair 5"):
        fit(PIXELS + np.outer(np.arange(8) == 4, (0, 30)), POSITIONS)
