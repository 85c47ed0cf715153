"""Refusing options that MMEngine would ignore in silence, or fail on much later."""

import inspect
from collections.abc import Mapping
from difflib import get_close_matches
from types import NoneType, UnionType
from typing import Any, get_args

from mmdet import registry
from mmengine import Config
from mmengine.registry import WEIGHT_INITIALIZERS, Registry
from mmengine.runner import Runner
from torch.utils.data import DataLoader

from ..errors import InputError, did_you_mean
from .dataset_wrappers import dataset_configs

RUNNER_KEYS = {
    *inspect.signature(Runner).parameters,
    *("compile", "find_unused_parameters", "model_wrapper_cfg", "runner_type", "sync_bn"),
    *("activation_checkpointing", "efficient_conv_bn_eval", "custom_imports", "from_scene", "validation"),
} - {"cfg"}

# The registry of the parts under a key, by how the key ends. None leaves them unchecked.
REGISTRIES: dict[str, Registry | None] = {
    "model": registry.MODELS,
    "init_cfg": WEIGHT_INITIALIZERS,
    "assigner": registry.TASK_UTILS,
    "suppression": registry.TASK_UTILS,
    "dataset": registry.DATASETS,
    "pipeline": registry.TRANSFORMS,
    "sampler": registry.DATA_SAMPLERS,
    "evaluator": registry.METRICS,
    "hooks": registry.HOOKS,
    "optim_wrapper": registry.OPTIM_WRAPPERS,
    "optimizer": registry.OPTIMIZERS,
    "param_scheduler": registry.PARAM_SCHEDULERS,
    "visualizer": registry.VISUALIZERS,
    "vis_backends": registry.VISBACKENDS,
    "log_processor": registry.LOG_PROCESSORS,
    "train_cfg": registry.LOOPS,
    "val_cfg": registry.LOOPS,
    "test_cfg": registry.LOOPS,
    "_cfg": None,
    "_fn": None,
    "clip_grad": None,
}

# Keys that MMEngine reads itself, before or without a constructor.
SECTION_KEYS = {
    "dataloader": {*inspect.signature(DataLoader).parameters, "num_batch_per_epoch"},
    "optim_wrapper": {"paramwise_cfg", "constructor"},
    "clip_grad": {"type", "max_norm", "norm_type", "clip_value", "error_if_nonfinite", "foreach"},
    "from_scene": {"samples"},
    "randomness": {"seed", "diff_rank_seed", "deterministic"},
    "auto_scale_lr": {"enable", "base_batch_size"},
    "env_cfg": {"cudnn_benchmark", "mp_cfg", "dist_cfg", "resource_limit"},
}


# Taken beside a constructor's own arguments.
PART_KEYS = {registry.HOOKS: "priority", registry.PARAM_SCHEDULERS: "convert_to_iter_based"}
# The least value of options that count something.
COUNTS = dict(batch_size=1, max_epochs=1, num_workers=0, seed=0, indices=1, num_queries=1, samples=1)


def check_option(cfg: Config, key: str, value: Any) -> None:
    """Checks one override against the config that it is about to change."""
    top, *rest = key.split(".")
    if top not in RUNNER_KEYS:
        if top in cfg:
            raise InputError(
                f"Option {key}: '{top}' is only a variable of the file. Set the key that uses it."
            )
        hint = " Use --data-root." if top == "data_root" else did_you_mean(top, {*RUNNER_KEYS, "dataset"})
        raise InputError(f"Option {key}: a config has no '{top}'.{hint}")
    old = cfg.get(top)
    for name in rest:
        if isinstance(old, list) and name.isdecimal() and int(name) < len(old):
            old = old[int(name)]
        elif old is None or isinstance(old, Mapping):
            old = old and old.get(name)
        else:
            raise InputError(f"Option {key}: there is no '{name}' at that place in the config.")
    if value not in (None, "auto") and old not in (None, "auto") and _kind(old) != _kind(value):
        raise InputError(f"Option {key} is {value!r}. Make it {_kind(old)}.")


def _kind(value: Any) -> str:
    kinds = {
        bool: "True or False",
        int | float: "a number",
        list | tuple: "a list, as in [1,2]",
        str: "a word",
    }
    return next((name for kind, name in kinds.items() if isinstance(value, kind)), "a section")


def require_sections(cfg: Config) -> None:
    for key in ("model", "train_cfg", "train_dataloader", "test_dataloader"):
        if key not in cfg:
            raise InputError(f"{cfg.filename} has no '{key}'. Build it on a shipped config, with _base_.")


def check_config(cfg: Config) -> None:
    """Checks every part's type and argument names."""
    for key in sorted(RUNNER_KEYS & cfg.keys()):
        _check(cfg[key], key, None)
    for key in sorted(cfg.keys() - RUNNER_KEYS):
        if isinstance(cfg[key], Mapping) and (meant := get_close_matches(key, RUNNER_KEYS, 1, cutoff=0.85)):
            raise InputError(f"{cfg.filename} sets '{key}', which nothing reads. Did you mean '{meant[0]}'?")
    _check_best_checkpoint(cfg)
    readers = dataset_configs(cfg.test_dataloader.get("dataset", {})).values()
    predicts_camera = cfg.model.get("pose_net") and cfg.model.get("camera") != "given"
    if not predicts_camera and any(reader.get("cameras", "") is None for reader in readers):
        raise InputError("With cameras=None the model must predict the camera. Give the dataset cameras.")


def _check_best_checkpoint(cfg: Config) -> None:
    hook = cfg.get("default_hooks", {}).get("checkpoint") or {}
    if not hook.get("save_best"):
        return
    if not hook.get("rule"):
        raise InputError(
            "save_best would guess its direction. Set default_hooks.checkpoint.rule to greater or less."
        )
    readers = dataset_configs((cfg.get("val_dataloader") or {}).get("dataset", {})).values()
    if any(reader.get("split") == "test" for reader in readers):
        raise InputError(
            "save_best would choose on test frames. Add '_base_/validation.py' to the config's bases."
        )


def _check(node: Any, path: str, parts: Registry | None) -> None:
    parts = next((found for ending, found in REGISTRIES.items() if _names(path, ending)), parts)
    if isinstance(node, list | tuple):
        for index, item in enumerate(node):
            _check(item, f"{path}.{index}", parts)
    if not isinstance(node, Mapping):
        return
    accepted = set().union(*(keys for ending, keys in SECTION_KEYS.items() if _names(path, ending)))
    closed = bool(accepted)
    names: dict[str, Any] = {}
    if parts is not None and isinstance(node.get("type"), str) and "_scope_" not in node:
        names, closed = _arguments(_find(parts, node["type"], path))
        accepted |= {*names, "type"}
    elif parts is registry.HOOKS and "." in path and "type" not in node:
        raise InputError(f"Option {path}: there is no such hook. Correct its name, or give it a type.")
    if parts in PART_KEYS:
        accepted.add(PART_KEYS[parts])
    for key, value in node.items():
        hint = "" if key in accepted else did_you_mean(str(key), accepted)
        if key not in accepted and (closed or hint):
            raise InputError(f"Option {path}.{key} does not exist.{hint or ' Remove it.'}")
        _check_number(value, f"{path}.{key}", names.get(key))
        _check(value, f"{path}.{key}", parts)


def _check_number(value: Any, path: str, annotation: Any) -> None:
    least = COUNTS.get(path.rpartition(".")[2])
    if (
        least is not None
        and isinstance(value, int | float | str)
        and not (type(value) is int and value >= least)
    ):
        raise InputError(f"Option {path} is {value!r}. Make it a whole number, {least} or more.")
    kinds = set(get_args(annotation) if isinstance(annotation, UnionType) else [annotation]) - {NoneType}
    if kinds in ({int}, {float}) and value is not None and not isinstance(value, (int, *kinds)):
        raise InputError(f"Option {path} is {value!r}. Make it a {'whole ' * (int in kinds)}number.")


def _names(path: str, ending: str) -> bool:
    return path.endswith(ending) and not (ending in ("train_cfg", "val_cfg", "test_cfg") and "." in path)


def _find(parts: Registry, name: str, path: str) -> Any:
    found = parts.get(name)
    if found is None:
        hint = did_you_mean(name, {*parts.module_dict, *parts.root.module_dict})
        raise InputError(
            f"Option {path}.type: no part '{name}' is registered.{hint or ' See custom_imports.'}"
        )
    return found


def _arguments(part: Any) -> tuple[dict[str, Any], bool]:
    """A part's arguments and their types, following **kwargs up its bases, and whether those are all."""
    inits = [vars(base)["__init__"] for base in getattr(part, "__mro__", ())[:-1] if "__init__" in vars(base)]
    names: dict[str, Any] = {}
    for function in inits or [part]:
        parameters = inspect.signature(function).parameters
        names = {name: parameter.annotation for name, parameter in parameters.items()} | names
        if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
            return names, True
    return names, False
