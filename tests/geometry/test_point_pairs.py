import os
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from bev_plugins.datasets.multiview import TERRACE_CALIBRATION, TERRACE_SENSOR
from bev_plugins.errors import InputError
from bev_plugins.geometry import (
    Camera,
    Ground,
    OpenCVLens,
    read_calibration,
    read_point_pairs,
    tsai_camera,
)
from bev_plugins.geometry.calibration.point_pairs import fit_point_pairs

TRIALS = int(os.environ.get("BEV_TRIALS", 5))
GROUND = Ground((-0.5, 7.0), (-1.5, 9.5))
CAMERA = Camera.looking_at("a", (720, 1280), (-2, -3, 4), (2.3, 2.5, 0), 1.2)
POSITIONS = np.array([[0, 0], [6, 1], [6, 8], [0, 7], [3, 4], [2, 1], [1, 3], [5, 5.0]])
PIXELS = CAMERA.project_plane(POSITIONS)[0]


def fit(pixels, positions, size=CAMERA.size):
    return fit_point_pairs("a", size, pixels, positions, Path("roof.csv")).checked_camera()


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


def terrace():
    tsai = [
        TERRACE_SENSOR | {key: values[index] for key, values in TERRACE_CALIBRATION.items()}
        for index in range(4)
    ]
    return [tsai_camera("a", each).resized((288, 360)) for each in tsai], GROUND


def wildtrack(reference):
    folder = reference / "wildtrack-labels/calibrations"
    files = zip(
        *(sorted((folder / kind).glob("*.xml")) for kind in ("intrinsic_original", "extrinsic")), strict=True
    )
    return [read_calibration("a", (1080, 1920), paths, 0.01) for paths in files], Ground((-3, 9), (-9, 27))


def test_noisy_pairs_on_terrace():
    assert noisy_misses(*terrace(), 100).max() < 0.05


def test_noisy_pairs_on_wildtrack(reference):
    assert noisy_misses(*wildtrack(reference), 100).max() < 0.05


def random_camera(rng):
    """2.3 to 8 m up, tilted 10 to 60 degrees, with some roll, an off-centre principal point and a lens."""
    size = [(360, 640), (480, 640), (720, 1280), (1080, 1920), (1440, 2560)][rng.integers(5)]
    centre, pitch = np.array([0, 0, rng.uniform(2.3, 8)]), np.radians(rng.uniform(10, 60))
    camera = Camera.looking_at(
        "a", size, centre, centre + [1, 1, -np.sqrt(2) * np.tan(pitch)], rng.uniform(0.6, 1.7)
    )
    cam2img, bend = camera.cam2img.copy(), max(0, rng.uniform(-0.1, 0.3))
    cam2img[:2, 2] += rng.normal(0, 0.015 * size[1], 2)
    roll = Rotation.from_euler("z", rng.normal(0, 3), degrees=True).as_matrix()
    return Camera("a", size, cam2img, roll @ camera.world2cam, OpenCVLens(-bend, 1.2 * bend**2))


def size_verdicts(cameras, ground, scale, corner=(1, 1)):
    """For eight pairs from the picture's top left `corner`, picked at `scale` times the footage's size."""
    rng, verdicts = np.random.default_rng(0), Counter()
    while verdicts.total() < TRIALS:
        camera = cameras[verdicts.total() % len(cameras)] if cameras else random_camera(rng)
        pixels = rng.uniform(0, corner, (300, 2)) * camera.size[::-1]
        positions = camera.to_plane(pixels)
        if len(kept := np.flatnonzero(ground.contains(positions))[:8]) == 8:
            pixels = pixels[kept] * scale + rng.normal(0, max(1, scale * camera.size[1] / 1280), (8, 2))
            found = fit_point_pairs("a", camera.size, pixels, rng.normal(positions[kept], 0.015), Path("p"))
            refused, warned = ("calibrated_size" in str(each) for each in (found.fault, found.warnings))
            verdicts[
                "refused" if refused else "other" if found.fault else "warned" if warned else "passed"
            ] += 1
    print(f"{len(cameras) or 'random'} cameras, scale {scale:.2f}, {corner}: {dict(verdicts)}")
    return verdicts


@pytest.mark.parametrize("rig", ["random", "terrace", "wildtrack"])
def test_pairs_from_another_size_of_picture_are_caught_and_sound_ones_are_not(request, rig):
    cameras, ground = [], Ground((-22, 22), (-22, 22))
    if rig != "random":
        cameras, ground = terrace() if rig == "terrace" else wildtrack(request.getfixturevalue("reference"))
    assert size_verdicts(cameras, ground, 1)["refused"] <= 0.02 * TRIALS
    for scale, share in ((1 / 2, 0.8), (2 / 3, 0.4), (3 / 2, 0.8)):
        assert size_verdicts(cameras, ground, scale)["refused"] >= share * TRIALS


@pytest.mark.parametrize("corner", [(0.5, 1), (0.5, 0.6), (1.1, 1.1)])
def test_pairs_in_one_part_of_the_picture_or_a_little_outside_are_of_no_other_size(corner):
    assert size_verdicts([], Ground((-22, 22), (-22, 22)), 1, corner)["refused"] <= 1 + 0.05 * TRIALS


@pytest.mark.parametrize("picked", [(360, 640), (1080, 1920), (576, 704)])
def test_pairs_may_state_the_size_of_their_picture(picked):
    pixels = CAMERA.resized(picked).project_plane(POSITIONS)[0]
    assert "calibrated_size" in fit_point_pairs("a", CAMERA.size, pixels, POSITIONS, Path("p")).fault
    found = fit_point_pairs("a", CAMERA.size, pixels, POSITIONS, Path("p"), picked)
    assert misses(found.checked_camera(), CAMERA, GROUND.spots()).max() < 0.01
    np.testing.assert_allclose(found.pairs.pixels, PIXELS)


def test_a_stated_size_of_other_proportions_may_be_a_crop():
    found = fit_point_pairs("a", CAMERA.size, PIXELS + (0, 120), POSITIONS, Path("p"), (960, 1280))
    assert "other proportions" in found.fault


@pytest.mark.parametrize("squash", [0.3, 0.8, 0.9, 1.0])
def test_pairs_with_no_perspective_say_so_and_place_the_feet(squash):
    pixels = POSITIONS[:, ::-1] * (100, 100 * squash) + (200, 40)
    found = fit_point_pairs("a", CAMERA.size, pixels, POSITIONS, Path("p"))
    np.testing.assert_allclose(found.checked_camera().to_plane(pixels), POSITIONS, atol=0.03)
    assert "perspective" in str(found.warnings)


def test_a_refused_pair_keeps_the_size_of_its_miss():
    found = fit_point_pairs(
        "a", CAMERA.size, PIXELS + np.outer(np.arange(8) == 4, (30, 40)), POSITIONS, Path("p")
    )
    assert "pair 5" in found.fault
    np.testing.assert_allclose(found.pairs.residuals, 50 * (np.arange(8) == 4), atol=0.5)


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
        (PIXELS * 2, POSITIONS, "outside the 1280 x 720.*calibrated_size"),
        (PIXELS - (640, 360), POSITIONS, "outside the 1280 x 720.*top left"),
        (PIXELS[:, ::-1], POSITIONS, "outside the 1280 x 720.*u across"),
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
    np.testing.assert_allclose(read_point_pairs(tmp_path / "p.csv", None)[1], positions)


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
