"""Where a config names its datasets."""

from collections.abc import Mapping
from typing import Any

LOADERS = ("train_dataloader", "val_dataloader", "test_dataloader")


def dataset_readers(dataset: Mapping[str, Any], path: str = "dataset") -> dict[str, Mapping[str, Any]]:
    """By dotted path, the datasets inside any wrappers, such as RepeatDataset."""
    if "dataset" in dataset:
        return dataset_readers(dataset["dataset"], f"{path}.dataset")
    inner = [
        dataset_readers(each, f"{path}.datasets.{k}") for k, each in enumerate(dataset.get("datasets", ()))
    ]
    return {key: reader for found in inner for key, reader in found.items()} or {path: dataset}


def first_reader(loader: Mapping[str, Any]) -> dict[str, Any]:
    return dict(next(iter(dataset_readers(loader["dataset"]).values())))


def unwrapped(dataset: Any) -> list[Any]:
    """The built datasets inside any wrappers."""
    inner = [dataset.dataset] if hasattr(dataset, "dataset") else getattr(dataset, "datasets", ())
    return [reader for each in inner for reader in unwrapped(each)] or [dataset]
