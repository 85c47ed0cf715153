import os

import pytest
import torch

from bev_plugins.errors import InputError
from bev_plugins.models.weights import read_weights_file


def saved(content, folder):
    torch.save(content, folder / "old.pth", _use_new_zipfile_serialization=False)
    return folder / "old.pth"


def test_tensors_come_back_as_they_were_also_views_of_one_storage(tmp_path):
    weights, grid = torch.nn.BatchNorm2d(3).state_dict(), torch.rand(4, 6)
    weights.update(turned=grid.T, part=grid[1:, ::2], half=grid.half(), double=grid.double(), none=grid[:0])
    torch.testing.assert_close(read_weights_file(saved(weights, tmp_path)), dict(weights), rtol=0, atol=0)


def test_a_file_that_is_cut_short_anywhere_is_refused(tmp_path):
    content = (path := saved({"weight": torch.ones(3), "bias": torch.ones(2)}, tmp_path)).read_bytes()
    for length in range(len(content)):
        path.write_bytes(content[:length])
        with pytest.raises(InputError, match="damaged"):
            read_weights_file(path)


def test_no_code_is_run(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    with pytest.raises(InputError, match="more than tensors"):
        read_weights_file(saved({"weight": Trap()}, tmp_path))
    assert not (tmp_path / "sprung").exists()
