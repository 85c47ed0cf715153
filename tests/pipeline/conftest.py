import pytest

from tests.pipeline.scripted import use_walkers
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


@pytest.fixture(scope="session")
def long_site(tmp_path_factory):
    """Two cameras at 5 frames a second. C2 lacks frames 10 to 29, and C1's 18 to 21 are unreadable."""
    site = write_site(tmp_path_factory.mktemp("long"), cameras=2, frames=40, video=False)
    site.edited(lambda scene: scene.update(zones=ZONES), site.path.name)
    for frame in range(10, 30):
        (site.path.parent / f"C2/{frame:06d}.png").unlink()
    for frame in range(18, 22):
        (site.path.parent / f"C1/{frame:06d}.png").write_text("spoilt")
    return site


@pytest.fixture
def scripted(monkeypatch):
    use_walkers(monkeypatch.setattr)
