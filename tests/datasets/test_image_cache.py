import multiprocessing
import pickle
from weakref import WeakSet

import numpy as np
import pytest

from bev_plugins.datasets import view_images
from bev_plugins.datasets.view_images import ImageCache
from bev_plugins.errors import InputError
from bev_plugins.images import write_image


@pytest.fixture
def pictures(tmp_path):
    rng = np.random.default_rng(0)
    images = {str(tmp_path / f"{k}.png"): rng.integers(0, 256, (4 + k, 6, 3), np.uint8) for k in range(3)}
    for index, image in enumerate(images.values()):
        write_image(tmp_path / f"{index}.png", image)
    return images


def test_what_a_worker_decoded_serves_everyone_up_to_the_budget(pictures, tmp_path):
    cache = ImageCache(pictures, pixels=36, budget=2 * 36 * 3)
    worker = multiprocessing.get_context("fork").Process(target=lambda: list(map(cache.read, pictures)))
    worker.start()
    worker.join()
    for path in tmp_path.iterdir():
        path.unlink()
    *kept, beyond = pictures
    for path in kept:
        cache.read(path)[:] = 0  # a transform may work in place
        np.testing.assert_array_equal(cache.read(path), pictures[path])
    with pytest.raises(InputError):
        cache.read(beyond)


def test_images_too_large_for_a_slot_and_pickled_caches_read_the_files(pictures):
    cache = ImageCache(pictures, pixels=24, budget=10**6)
    for each in (cache, cache, pickle.loads(pickle.dumps(cache))):
        for path, image in pictures.items():
            np.testing.assert_array_equal(each.read(path), image)


def test_caches_share_a_quarter_of_the_jobs_memory(tmp_path, monkeypatch):
    (tmp_path / "slurm/job/step").mkdir(parents=True)
    (tmp_path / "slurm/job/step/memory.max").write_text("max\n")
    (tmp_path / "slurm/job/memory.max").write_text("4000\n")
    (tmp_path / "own").write_text("0::/slurm/job/step\n")
    monkeypatch.setattr("bev_plugins.memory.CGROUPS", tmp_path)
    monkeypatch.setattr("bev_plugins.memory.OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(view_images, "_LIVING", WeakSet())
    cache = ImageCache("ab", pixels=100, budget=view_images.default_budget())
    assert view_images.default_budget() == 400
    del cache
    assert view_images.default_budget() == 1000
