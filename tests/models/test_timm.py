import pytest
import torch

from bev_plugins.errors import InputError
from bev_plugins.models import TimmBackbone
from tests.backbones import train_test_and_predict

timm = pytest.importorskip("timm")
SWIN = dict(img_size=(64, 96), embed_dim=8, depths=(1, 1, 1, 1), num_heads=(1, 1, 2, 2))


@pytest.mark.parametrize(
    ("method", "name", "options", "channels"),
    [
        ("booster_shot_fast_scene", "swin_tiny_patch4_window7_224", SWIN, [16, 32]),
        ("bev_crowd_locator_fast_scene", "convnext_atto", {}, [80, 160]),
    ],
)
def test_a_backbone_starts_from_a_classifiers_file_and_predicts(method, name, options, channels, tmp_path):
    classifier = timm.create_model(name, **options)
    torch.save(classifier.state_dict(), tmp_path / "start.pth")
    backbone = dict(type="TimmBackbone", model_name=name, out_indices=(1, 2), options=options)
    backbone["pretrained"] = str(tmp_path / "start.pth")
    neck = dict(type="MergeNeck", in_channels=channels, out_channels=32)
    trained = train_test_and_predict(method, backbone, neck, tmp_path)
    first = next(value for key, value in trained.items() if key.startswith("backbone"))
    torch.testing.assert_close(first, next(classifier.parameters()), rtol=0, atol=1e-4)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("resnet18.a1_in1k", "`pretrained`"),
        ("resnett18", "resnet18"),
        ("local-dir:folder", "no architecture"),
    ],
)
def test_only_an_architectures_name_is_taken(name, cause):
    with pytest.raises(InputError, match=cause):
        TimmBackbone(name)


def test_another_networks_weights_are_refused(tmp_path):
    torch.save(timm.create_model("resnet10t").state_dict(), tmp_path / "other.pth")
    with pytest.raises(InputError, match=r"other\.pth"):
        TimmBackbone("resnet18", pretrained=str(tmp_path / "other.pth")).init_weights()
