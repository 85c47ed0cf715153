import pytest

from bev_plugins.geometry import Conventions
from bev_plugins.geometry.calibration.reading import calibrate_from_files
from tests.geometry.calibration_files import GROUND, SIZE, text


@pytest.fixture
def calibrate(tmp_path):
    def run(*contents, name="left", size=SIZE, unit=None, ground=GROUND, **keys):
        paths = [tmp_path / f"file{index}" for index in range(len(contents))]
        for path, each in zip(paths, contents, strict=True):
            each = each if isinstance(each, str | bytes) else text(each)
            path.write_bytes(each.encode() if isinstance(each, str) else each)
        return calibrate_from_files(name, size, paths, unit, Conventions(**keys), ground)

    return run
