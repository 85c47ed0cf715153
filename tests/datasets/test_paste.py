import numpy as np

from bev_plugins.datasets.transforms import RandomPastePeople
from bev_plugins.geometry import Camera
from bev_plugins.images import write_image
from bev_plugins.structures import View

VIEWS = (View.of(Camera.looking_at("c", (60, 80), [0, 0, 3], [0, 8, 0], 1)),)


def frame(path, distance, left, colour):
    """A block for a person, on grey."""
    image = np.full((60, 80, 3), 100, np.uint8)
    image[10:50, left : left + 20] = colour
    write_image(path, image)
    people = {"positions": np.array([[0.0, distance]]), "boxes": np.array([[[left, 10.0, left + 20, 50]]])}
    return {"views": VIEWS, "image_paths": (str(path),), "images": [image], "people": people}


def paste(own, other, tmp_path):
    records = iter([other] + [frame(tmp_path / "empty.png", 0, 0, 100)] * 15)
    return RandomPastePeople(1.0)(
        {**own, "rng": np.random.default_rng(0), "draw_record": lambda rng: next(records)}
    )


def test_the_nearer_person_hides_the_farther_whichever_was_pasted(tmp_path):
    for order in (1, -1):
        frames = frame(tmp_path / "near.png", 5, 20, 200), frame(tmp_path / "far.png", 9, 30, 0)
        results = paste(*frames[::order], tmp_path)
        assert results["images"][0][30, :, 0].tolist() == [100] * 20 + [200] * 20 + [0] * 10 + [100] * 30
        assert sorted(results["people"]["positions"][:, 1]) == [5, 9]


def test_nobody_is_pasted_onto_someone_elses_spot(tmp_path):
    results = paste(frame(tmp_path / "a.png", 5, 20, 200), frame(tmp_path / "b.png", 5.2, 30, 0), tmp_path)
    assert len(results["people"]["positions"]) == 1
    assert results["images"][0].min() == 100
