"""Validating on frames that are held out of the training split."""

from copy import deepcopy
from typing import Any

import torch
from mmengine import Config
from mmengine.runner import Runner, ValLoop, autocast

from ..errors import InputError
from ..registry import LOOPS
from .dataset_wrappers import dataset_configs, first_dataset_config, full_keys, unwrapped
from .running_model import confine

# Metainfo that joined datasets need not share to be validated together.
SITE_KEYS = ["cameras", "lattice", "identity_step", "input_size", "antialias"]


def add_validation(cfg: Config) -> None:
    """Replaces the `validation` section by the options that it stands for.

    The validation data are the training readers with the test pipeline, and with any options that
    `val_dataloader.dataset` has.
    """
    if not (section := cfg.pop("validation", None)):
        return
    given = (cfg.get("val_dataloader") or {}).get("dataset", {})
    if not cfg.get("val_dataloader") or "type" in given:
        raise InputError(
            "`validation` needs '_base_/validation.py' among the config's bases, and no type in "
            "val_dataloader.dataset. Correct the config."
        )
    if unknown := section.keys() - {"held_out", "save_best", "rule"}:
        raise InputError(f"Option validation.{min(unknown)} does not exist. Use held_out, save_best or rule.")
    pipeline = first_dataset_config(cfg.test_dataloader)["pipeline"]
    readers = [
        {key: value for key, value in reader.items() if key not in ("frames", "indices")}
        | {"split": "val", "pipeline": pipeline, **given}
        for reader in dataset_configs(cfg.train_dataloader.dataset).values()
    ]
    joined = {"type": "ConcatDataset", "datasets": readers, "ignore_keys": SITE_KEYS}
    cfg.val_dataloader.dataset = deepcopy(joined if readers[1:] else readers[0])
    cfg.merge_from_dict(dict.fromkeys(full_keys(cfg, "dataset.held_out"), section.pop("held_out", 0)))
    cfg.default_hooks.checkpoint.update(section)


@LOOPS.register_module()
class ValidationLoop(ValLoop):
    """Reports the people that `PredictionLoop` would, and refuses frames that training also has."""

    def __init__(self, runner: Runner, dataloader: Any, evaluator: Any, fp16: bool = False) -> None:
        super().__init__(runner, dataloader, evaluator, fp16)
        if shared := _images(self.dataloader.dataset) & _images(runner.train_dataloader.dataset):
            raise InputError(
                f"Validation and training both have {min(shared)}. Give both datasets the same held_out."
            )

    @torch.no_grad()
    def run_iter(self, idx: int, data_batch: Any) -> None:
        self.runner.call_hook("before_val_iter", batch_idx=idx, data_batch=data_batch)
        with autocast(enabled=self.fp16):
            outputs = self.runner.model.val_step(data_batch)
        confine(outputs, self.evaluator.dataset_meta)
        self.evaluator.process(data_samples=outputs, data_batch=data_batch)
        self.runner.call_hook("after_val_iter", batch_idx=idx, data_batch=data_batch, outputs=outputs)


def _images(dataset: Any) -> set[str]:
    return {
        path for each in unwrapped(dataset) for record in each.data_list for path in record["image_paths"]
    }
