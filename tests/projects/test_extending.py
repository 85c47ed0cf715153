"""The examples in docs/extending.md."""

import re
import runpy

import numpy as np
import pytest

from bev_plugins.engine.config import load_config
from bev_plugins.registry import DATASETS, MODELS
from tests.helpers import CHECKOUT, random_batch
from tests.sites import write_site

PAGE = (CHECKOUT / "docs/extending.md").read_text()


@pytest.fixture(autouse=True)
def examples(tmp_path, monkeypatch):
    for name, code in re.findall(r"```python\n# (\S+)\n(.*?)```", PAGE, re.DOTALL):
        (tmp_path / name).write_text(code)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)


def test_the_new_part_is_trained():
    model = MODELS.build(load_config("my_config.py").model)
    sum(model(**model.data_preprocessor(random_batch()), mode="loss").values()).backward()
    assert model.reducer.weight.grad.abs().sum() > 0


def test_the_new_dataset_gives_metres(tmp_path):
    write_site(tmp_path / "hall", frames=1, size=(54, 96))
    (tmp_path / "hall/train").mkdir()
    (tmp_path / "hall/train/0.txt").write_text("150 320")
    record = DATASETS.build(load_config("my_hall.py").train_dataloader.dataset).get_data_info(0)
    assert len(record["views"]) == 3
    np.testing.assert_allclose(record["people"]["positions"], [[1.5, 3.2]])


def test_every_stage_of_prediction_is_replaced(tmp_path, capsys):
    write_site(tmp_path, frames=2, size=(54, 96))
    runpy.run_path("my_pipeline.py")
    rows = (tmp_path / "middle.csv").read_text().splitlines()[1:]
    assert rows == ["0,0.000,1,2.000,4.500,0.9000", "1,0.200,1,2.000,4.500,0.9000"]
    assert capsys.readouterr().out.count("Result(") == 2
