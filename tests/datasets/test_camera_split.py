from itertools import combinations

import numpy as np
import pytest

from bev_plugins.datasets import RenderedDataset
from bev_plugins.datasets.multiview import halves, share_cameras
from bev_plugins.errors import InputError
from bev_plugins.geometry import Camera, Ground, GroundGrid, coverage


@pytest.mark.parametrize("seed", range(4))
def test_no_other_sharing_of_six_cameras_sees_more(seed):
    rng, areas = np.random.default_rng(seed), halves(Ground((0, 8), (-10, 10)))
    assert areas == (Ground((0, 8), (-10, 0)), Ground((0, 8), (0, 10)))
    cameras = [
        Camera.looking_at("C", (90, 160), (*rng.uniform(-9, 9, 2), 3), (4, rng.uniform(-9, 9), 0), 1.0)
        for _ in range(6)
    ]

    def seen(*shares):
        return sum(
            coverage([cameras[k] for k in share], GroundGrid(area, 0.25).centres()).sum()
            for share, area in zip(shares, areas, strict=True)
        )

    first, second = share_cameras(cameras, areas)
    assert sorted(first + second) == list(range(6))
    assert seen(first, second) == max(
        seen(three, {*range(6)} - {*three}) for three in combinations(range(6), 3)
    )


def test_the_halves_share_out_the_people_and_have_no_camera_in_common(scene):
    whole, *parts = (RenderedDataset(scene, "train", (96, 160), half=half) for half in (None, 0, 1))
    for index in range(len(whole)):
        record, *cuts = (dataset.get_data_info(index) for dataset in (whole, *parts))
        assert sorted(np.concatenate([cut["people"]["ids"] for cut in cuts])) == sorted(
            record["people"]["ids"]
        )
        assert not set(cuts[0]["views"]) & set(cuts[1]["views"])
        for cut in cuts:
            people, camera = cut["people"], record["views"].index(*cut["views"])
            assert (
                (people["positions"] >= cut["ground"].low) & (people["positions"] <= cut["ground"].high)
            ).all()
            assert cut["image_paths"] == (record["image_paths"][camera],)
            here = np.isin(record["people"]["ids"], people["ids"])
            np.testing.assert_array_equal(people["boxes"][:, 0], record["people"]["boxes"][here, camera])
    with pytest.raises(InputError, match="half is 2"):
        RenderedDataset(scene, "train", (96, 160), half=2)
