"""Finding a config, and applying the command line to it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mmengine import Config
from mmengine.utils import import_modules_from_strings

from ..errors import InputError, did_you_mean
from ..upstream import config_search
from .config_check import RUNNER_KEYS, check_config, check_option, require_sections
from .dataset_wrappers import full_keys, option_at
from .scene_sizes import fit_to_scene, open_keys
from .validation import add_validation

PACKAGE = Path(__file__).parents[1]  # a wheel has the configs inside it, and a checkout beside it
CONFIGS = PACKAGE / "configs" if (PACKAGE / "configs").is_dir() else PACKAGE.parent / "configs"


def shipped_configs() -> dict[str, Path]:
    """By name."""
    return {path.stem: path for path in sorted(CONFIGS.rglob("*.py")) if "_base_" not in path.parts}


def find_config(name: str | Path) -> Path:
    """A path, or the name of a shipped config with or without `configs/` and `.py`."""
    return Path(name) if Path(name).is_file() else _shipped(name)


def _shipped(name: str | Path) -> Path:
    path, shipped = Path(name), shipped_configs()
    if path.stem in shipped and str(path.parent) in (".", "configs"):
        return shipped[path.stem]
    if path.parent.name == "_base_" and (base := CONFIGS / "_base_" / f"{path.stem}.py").is_file():
        return base
    hint = did_you_mean(path.stem, shipped) or f" The shipped ones are {', '.join(shipped)}."
    raise InputError(f"There is no config {path}.{hint}")


def load_config(
    name: str | Path,
    options: Mapping[str, Any] | None = None,
    data_root: str | Path | None = None,
    work_dir: str | Path | None = None,
) -> Config:
    """Reads and checks a config. Among the dotted `options`, `dataset.KEY` sets every loader's dataset."""
    path = find_config(name)
    cfg = _read(path)
    options = dict(options or {})
    if data_root is not None:
        if len({option_at(cfg, key) for key in full_keys(cfg, "dataset.data_root") if "train_" in key}) > 1:
            raise InputError(
                f"{path} trains on several folders, which --data-root would replace with one. Name each in "
                "--cfg-options, as train_dataloader.dataset.datasets.0.data_root=DIR."
            )
        options["dataset.data_root"] = str(data_root)
    cfg.given_options = []
    for key, value in options.items():
        for full_key in full_keys(cfg, key):
            cfg.given_options.append(full_key)
            check_option(cfg, full_key, value)
            cfg.merge_from_dict({full_key: value})
    if any(key.startswith("custom_imports") for key in options):
        try:
            import_modules_from_strings(**cfg.custom_imports)
        except (ImportError, TypeError) as error:
            raise InputError(f"Option custom_imports: {error}. Check it and PYTHONPATH.") from None
    cfg.work_dir = str(work_dir or cfg.get("work_dir") or Path("work_dirs", path.stem))
    if Path(cfg.work_dir).is_file():
        raise InputError(f"{cfg.work_dir} is a file. Give a folder with --work-dir.")
    require_sections(cfg)
    add_validation(cfg)
    cfg.auto_options = keys = open_keys(cfg)
    check_config(cfg)
    fit_to_scene(cfg, keys)
    return cfg


def config_text(cfg: Config) -> str:
    """A config file that needs no base. The file's own variables are left out."""
    values = {key: value for key, value in cfg.to_dict().items() if key in {*RUNNER_KEYS, "published"}}
    return Config(values).pretty_text


def _read(path: Path) -> Config:
    """A `_base_` that is not beside its file is looked up among the shipped configs."""
    try:
        with config_search(_shipped):
            cfg = Config.fromfile(path)
    except Exception as error:  # the file is a program
        raise InputError(f"{path} is not a working config: {type(error).__name__}: {error}") from None
    # A run prints its config four times, and formatting a deeply nested one takes seconds each time.
    return Config({key: cfg[key] for key in cfg.to_dict()}, cfg.text, path, format_python_code=False)
