"""Model files that are hostile, mangled or damaged."""

import pytest
import torch

from bev_plugins.engine.checkpoint import as_plain_data
from bev_plugins.engine.config import load_config, shipped_configs
from bev_plugins.errors import InputError
from bev_plugins.locating.trained.loading import load_model, read_model
from bev_plugins.locating.trained.stored_parts import _vetted
from bev_plugins.registry import MODELS
from tests.helpers import CHECKOUT

SOURCE = CHECKOUT / "tests/fixtures/dense_v1.pth"
CONV = dict(type="ConvModule", in_channels=3, out_channels=3, kernel_size=1)


def refusal_of(folder, parts=(), **changes):
    stored = torch.load(SOURCE, weights_only=True)
    stored["model"].update(parts)
    torch.save(stored | changes, folder / "model.pth")
    with pytest.raises(InputError, match=r"model\.pth") as refusal:
        load_model(folder / "model.pth")
    return str(refusal.value)


@pytest.mark.parametrize("name", ["os.mkdir", "BertModel"])
def test_an_option_cannot_name_something_to_call(name, tmp_path):
    backbone = CONV | dict(padding_mode=name, padding=str(tmp_path / "canary"))
    assert "not among the registered layers" in refusal_of(tmp_path, dict(backbone=backbone))
    assert not (tmp_path / "canary").exists()


def test_an_option_cannot_name_a_module_to_import(tmp_path, monkeypatch):
    (tmp_path / "stowaway.py").write_text(f"open({str(tmp_path / 'canary')!r}, 'w').close()")
    monkeypatch.syspath_prepend(tmp_path)
    refusal_of(tmp_path, dict(backbone=CONV | dict(padding_mode="stowaway")))
    assert not (tmp_path / "canary").exists()


def test_opening_a_model_leaves_other_look_ups_as_they_were():
    load_model(SOURCE)
    assert type(MODELS.build(dict(type="torch.nn.Flatten"))) is torch.nn.Flatten


@pytest.mark.parametrize(
    ("name", "owner", "part", "option"),
    [("query_v1", "image_branch", "decoder", "sigma"), ("dense_v1", "head", "loss_heatmap", "beta")],
)
def test_a_file_that_names_a_retired_option_opens(name, owner, part, option, tmp_path):
    stored = torch.load(CHECKOUT / f"tests/fixtures/{name}.pth", weights_only=True)
    stored["model"][owner][part][option] = 1.5
    torch.save(stored, tmp_path / "model.pth")
    weights = read_model(tmp_path / "model.pth").detector.state_dict()
    torch.testing.assert_close(weights, stored["state_dict"], equal_nan=True, check_device=False)


def test_every_shipped_model_passes_the_vetting():
    for name in shipped_configs():
        if not name.endswith(("_multiviewx", "_terrace")):  # the same parts as on Wildtrack
            assert _vetted(as_plain_data(load_config(name).model), name)["type"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (dict(input_size=["a", None]), "cameras"),
        (dict(input_size=[0, -4]), "cameras"),
        (dict(cameras=[]), "cameras"),
        (dict(model=CONV), "no detector"),
        (dict(parts=dict(backbone=CONV | dict(out_channels=-1))), "no working model"),
        (dict(parts=dict(backbone={"os.mkdir"})), "plain data"),
    ],
)
def test_a_mangled_description_is_refused(changes, cause, tmp_path):
    assert cause in refusal_of(tmp_path, **changes)


def test_one_wrong_bit_in_the_weights_is_noticed(tmp_path):
    content = bytearray(SOURCE.read_bytes())
    weight = torch.load(SOURCE, weights_only=True)["state_dict"]["head.heatmap.weight"]
    content[content.index(weight.numpy().tobytes())] ^= 1
    (tmp_path / "model.pth").write_bytes(content)
    with pytest.raises(InputError, match="checksums"):
        load_model(tmp_path / "model.pth")
