"""The datasets inside wrappers such as ConcatDataset, in a config or once built."""

from collections.abc import Iterator, Mapping
from functools import reduce
from typing import Any

LOADERS = ("train_dataloader", "val_dataloader", "test_dataloader")


def dataset_configs(dataset: Mapping[str, Any], path: str = "dataset") -> dict[str, Mapping[str, Any]]:
    """By dotted path, the configs of the datasets inside any wrappers."""
    if "dataset" in dataset:
        return dataset_configs(dataset["dataset"], f"{path}.dataset")
    inner = [
        dataset_configs(each, f"{path}.datasets.{k}") for k, each in enumerate(dataset.get("datasets", ()))
    ]
    return {key: reader for found in inner for key, reader in found.items()} or {path: dataset}


def full_keys(cfg: Any, key: str) -> Iterator[str]:
    """The config's keys that a dotted option stands for. `dataset.KEY` is that of every loader's dataset."""
    if key.startswith("dataset."):
        for loader in (name for name in LOADERS if (cfg.get(name) or {}).get("dataset")):
            readers = dataset_configs(cfg[loader].dataset, f"{loader}.dataset")
            yield from (path + key.removeprefix("dataset") for path in readers)
    else:
        yield key


def option_at(cfg: Any, key: str) -> Any:
    """The value of a dotted key, or None."""

    def inside(node: Any, name: str) -> Any:
        return node[int(name)] if isinstance(node, list) else node and node.get(name)

    return reduce(inside, key.split("."), cfg)


def first_dataset_config(loader: Mapping[str, Any]) -> dict[str, Any]:
    return dict(next(iter(dataset_configs(loader["dataset"]).values())))


def unwrapped(dataset: Any) -> list[Any]:
    """The built datasets inside any wrappers."""
    inner = [dataset.dataset] if hasattr(dataset, "dataset") else getattr(dataset, "datasets", ())
    return [reader for each in inner for reader in unwrapped(each)] or [dataset]
