from copy import deepcopy

import numpy as np
import pytest
import torch

from bev_plugins.engine.config import load_config
from bev_plugins.errors import InputError
from bev_plugins.geometry import Ground
from bev_plugins.models import ViewPreprocessor, precision
from bev_plugins.registry import MODELS
from tests.helpers import random_batch


def build(name, **options):
    torch.manual_seed(0)
    return MODELS.build(load_config(name, {f"model.{key}": value for key, value in options.items()}).model)


def heatmaps(model, batch):
    with torch.no_grad():
        return np.stack([sample.pred_heatmap for sample in model.eval().test_step(deepcopy(batch))])


@pytest.mark.parametrize(("dataset", "count"), [("wildtrack", 12_948_432), ("multiviewx", 12_800_976)])
def test_the_published_model_has_the_authors_layers(dataset, count):
    model = build(f"booster_shot_{dataset}")
    assert sum(parameter.numel() for parameter in model.parameters()) == count
    blocks = [*model.backbone.layer3, *model.backbone.layer4]
    assert [(block.conv1.dilation[0], block.conv2.dilation[0]) for block in blocks] == [
        (1, 1),
        (2, 1),
        (2, 1),
        (4, 1),
    ]
    assert model.extract_feat(torch.zeros(2, 3, 32, 48)).shape == (2, 128, 4, 6)
    assert model.train().backbone.bn1.training
    assert model.score_threshold == 0.5


def test_the_fast_model_takes_any_number_of_cameras_in_any_order():
    model, batch = (
        build("booster_shot_fast_terrace", precision="float32"),
        random_batch([1, 11, 3], [1, 1, 1]),
    )
    together = heatmaps(model, batch)
    sample = batch["data_samples"][2]
    sample.set_metainfo({"views": sample.views[::-1]})
    del sample.gt_instances
    alone = heatmaps(model, {"inputs": [batch["inputs"][2].flip(0)], "data_samples": [sample]})
    np.testing.assert_allclose(alone[0], together[2], rtol=1e-5)
    assert not np.allclose(together[1], together[2], rtol=1e-3)


@pytest.mark.parametrize("name", ["booster_shot_fast_terrace", "booster_shot_terrace"])
def test_a_batch_of_different_grounds_gives_the_mean_of_its_samples_gradients(name):
    model, batch = build(name, precision="float32"), random_batch([4, 4], [1, 2], size=(32, 48))
    batch["data_samples"][1].set_metainfo({"ground": Ground((-2.0, 3.0), (2.0, 6.0))})

    def gradient(chosen):
        part = model.data_preprocessor({key: values[chosen] for key, values in batch.items()})
        return torch.autograd.grad(
            sum(model(**part, mode="loss").values()), model.backbone.layer1[0].bn2.bias
        )[0]

    torch.testing.assert_close(gradient(slice(2)), (gradient(slice(1)) + gradient(slice(1, 2))) / 2)
    assert [sample.pred_heatmap.shape for sample in model.eval().test_step(batch)] == [(30, 40), (40, 50)]


def test_the_published_model_names_a_wrong_number_of_cameras():
    with pytest.raises(InputError, match="takes 4 cameras, but this frame has 3"):
        heatmaps(build("booster_shot_terrace"), random_batch())


@pytest.mark.parametrize(("native", "dtype"), [(True, torch.bfloat16), (False, torch.float32)])
def test_the_default_path_is_channels_last_and_bfloat16_where_that_is_native(native, dtype, monkeypatch):
    monkeypatch.setattr(precision, "has_bfloat16", lambda device: native)
    model = build("booster_shot_fast_terrace")
    batch = model.data_preprocessor(random_batch())
    features = model.extract_feat(batch["inputs"])
    for maps in (features, model.ground_features(features, batch["data_samples"])):
        assert maps.dtype == dtype
        assert maps.stride(1) == 1
    assert {output.dtype for output in model(**batch, mode="tensor")} == {torch.float32}


def test_the_preprocessor_keeps_every_view_and_leaves_geometry_in_float64():
    batch = random_batch([7, 2], [1, 1])
    prepared = ViewPreprocessor(mean=(1, 2, 3), std=(2, 4, 8))(batch)
    mean, std = torch.tensor([[1, 2, 3], [2, 4, 8]])[..., None, None]
    torch.testing.assert_close(prepared["inputs"], (torch.cat(batch["inputs"]).float() - mean) / std)
    moved = ViewPreprocessor().to("meta")(batch)
    assert moved["inputs"].is_meta
    assert moved["data_samples"][0].gt_instances.positions.dtype == np.float64


def test_recomputing_the_stem_changes_no_gradient_and_no_statistic():
    ours = MODELS.build(dict(type="DilatedResNet", base_channels=8, norm_eval=False))
    plain, images = deepcopy(ours), torch.randn(2, 3, 32, 48)
    ours(images)[0].square().mean().backward()
    type(plain).__base__.forward(plain, images)[0].square().mean().backward()
    assert ours.conv1.weight.grad.abs().sum() > 0
    torch.testing.assert_close(ours.conv1.weight.grad, plain.conv1.weight.grad)
    torch.testing.assert_close(ours.norm1.state_dict(), plain.norm1.state_dict())
