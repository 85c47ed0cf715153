"""Files written by a released version must keep opening. Never regenerate them; add new ones."""

import pytest
import torch

from bev_plugins.engine.checkpoint import read_checkpoint
from bev_plugins.registry import MODELS
from tests.helpers import CHECKOUT, random_batch


@pytest.mark.parametrize(("name", "best_logit"), [("dense_v1", -4.528), ("query_v1", -2.024)])
def test_a_released_model_file_opens_whole_and_computes_the_same(name, best_logit):
    saved = read_checkpoint(CHECKOUT / f"tests/fixtures/{name}.pth")
    model = MODELS.build(saved["model"]).eval()
    model.load_state_dict(saved["state_dict"])
    with torch.no_grad():
        logits = model(**model.data_preprocessor(random_batch([1], [1])), mode="tensor")[0].logit()
    assert logits.max().item() == pytest.approx(best_logit, abs=2e-3)
    assert model.score_threshold == saved["score_threshold"]
