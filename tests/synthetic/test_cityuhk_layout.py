import pickle

import h5py
import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from bev_plugins.datasets import CityUHKDataset
from bev_plugins.geometry import Ground, bev_window, pitched_camera
from bev_plugins.synthetic import (
    Renderer,
    follow,
    write_cityuhk_layout,
    write_cityuhk_scene,
    write_cityuhk_splits,
)
from bev_plugins.synthetic.stills import gather

SIZE, FOCAL = (384, 512), (464.7012, 468.1444)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("clone")
    write_cityuhk_layout(root, scenes=2, images_per_scene=2, seed=0)
    return root


def arrays(root, number):
    with h5py.File(root / f"CityUHK-X-BEV/scene_{number:03d}.h5") as file:
        return {key: file[key][:] for key in file}


def test_derived_arrays_follow_bev_nets_formulas(root):
    scene = {key: values[1] for key, values in arrays(root, 2).items()}
    count, height = scene["num_annotations"], scene["camera_height"]
    sin, cos = np.sin(scene["camera_angle"]), np.cos(scene["camera_angle"])
    a, b = ((scene["feet_annotation"][:2].T - [256, 192]) / FOCAL).T
    x, y = height * np.array([cos - b * sin, -a]) / (sin + b * cos)
    scale, centre = height / (sin * (192 * cos + FOCAL[1] * sin)), height * cos / sin
    np.testing.assert_allclose(scene["world_coord"][:2], [x, y], atol=1e-4)
    np.testing.assert_allclose(
        scene["bev_coord"][:2], [256 - y / scale, 192 - (x - centre) / scale], atol=1e-2
    )
    np.testing.assert_allclose([scene["bev_scale"], *scene["bev_center"]], [scale, centre, 0, 1], rtol=1e-5)
    assert (scene["feet_annotation"][:, count:].T == [0, 0, 1]).all()
    assert scene["bev_map"].sum() == pytest.approx(count, rel=0.3)


def test_the_reader_finds_every_flag_and_the_labels_lie_on_people(root):
    pipeline = [dict(type="LoadViews")]
    (scene,) = pickle.loads((root / "CityUHK-X-BEV/scene-split.datalist").read_bytes())["train_scene"]
    first, second = CityUHKDataset(str(root), "train", SIZE, pipeline, datalist="scene-split")
    assert first["sequence"] == f"scene_{scene:03d}"
    changed = abs(first["images"][0].astype(int) - second["images"][0]).max(2) > 12
    heads = first["people"]["heads"][~first["people"]["occluded"], 0].round().astype(int)
    columns, rows = heads[((heads >= 0) & (heads < SIZE[::-1])).all(1)].T
    assert changed[rows, columns].mean() > 0.9 > 0.5 > changed.mean()


def test_a_scene_depends_on_its_seed_and_number_alone(root, tmp_path):
    write_cityuhk_scene(tmp_path, 2, images=1, seed=0)
    np.testing.assert_equal(arrays(tmp_path, 2), {key: values[:1] for key, values in arrays(root, 2).items()})
    assert arrays(root, 1)["camera_height"][0] != arrays(root, 2)["camera_height"][0]


def test_splits_are_drawn_as_the_datasets_own(tmp_path):
    folder = tmp_path / "CityUHK-X-BEV"
    folder.mkdir()
    for number in set(range(1, 56)) - {13, 14, 16, 18}:
        with h5py.File(folder / f"scene_{number:03d}.h5", "w") as file:
            file.attrs["scene_id"], file["image"] = number, np.zeros(82 if number == 1 else 58)
    write_cityuhk_splits(tmp_path)
    mixed, split = (pickle.loads(path.read_bytes()) for path in sorted(folder.glob("*.datalist")))
    assert (len(mixed["train"]), len(mixed["test"])) == (2534, 448)
    assert sorted({scene for scene, _ in split["test"]}) == [3, 15, 22, 28, 42, 50, 53, 55]
    assert sorted(mixed["train"] + mixed["test"]) == sorted(split["train"] + split["test"]) == mixed["all"]


@pytest.mark.parametrize(("height", "degrees"), [(3, 15), (3, 65), (16, 15), (16, 65)])
def test_people_gather_in_groups_where_the_camera_maps(height, degrees):
    camera = pitched_camera("c", SIZE, FOCAL, height, np.radians(degrees))
    crowds = [gather(camera, seed, np.random.default_rng(seed)).positions for seed in range(8)]
    assert all(5 <= len(crowd) <= 80 for crowd in crowds)
    nearest = np.concatenate([np.sort(squareform(pdist(crowd)))[:, 1] for crowd in crowds])
    assert nearest.min() >= 0.55
    assert np.median(nearest) < 1.2
    window, positions = bev_window(camera), np.concatenate(crowds)
    assert ((positions > window.low) & (positions < window.high)).all(1).mean() > 0.7


def test_feet_are_hidden_by_someone_nearer_or_by_the_frame():
    renderer = Renderer([pitched_camera("c", (96, 128), (116, 117), 6, 0.6)], Ground((0, 12), (-6, 6)), 0)
    # The ray to (10, 0) passes 1.2 m above (8, 0), and 3 m above (5, 0).
    positions = [[10, 0], [8, 0], [5, 0], [10, 1], [3.5, 1]]
    crowd, nobody = follow({0: (range(5), positions), 1: ([], [])}, fps=1)
    assert renderer.occluded_feet(crowd).tolist() == [[True, False, False, False, True]]
    assert renderer.occluded_feet(nobody).shape == (1, 0)
