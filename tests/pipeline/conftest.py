import pytest

from tests.sites import write_site

ZONES = {"all": [[-1, 2], [5, 2], [5, 7], [-1, 7]], '=west, "é"': [[-1, 2], [2, 2], [2, 7], [-1, 7]]}


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The place and cameras that `trained` knows, as 12 frames of images at 5 a second, with zones."""
    site = write_site(tmp_path_factory.mktemp("sité to predict"), frames=12, video=False)
    site.edited(lambda scene: scene.update(zones=ZONES), site.path.name)
    return site


@pytest.fixture(scope="session")
def model(trained):
    return trained / "model.pth"
