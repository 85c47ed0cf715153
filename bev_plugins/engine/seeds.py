"""One experiment with several seeds, and the mean and spread of its test scores."""

import gc
import json
import statistics
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

from mmengine import Config
from mmengine.dist import barrier, is_main_process

from ..errors import InputError
from ..files import read_text, write_text
from .checkpoint import as_plain_data
from .config_check import RUNNER_KEYS
from .launch import resume_latest, test, train

# Options that change no result, or that each seed sets.
FREE_OPTIONS = {"num_workers", "cache_gb", "work_dir", "launcher", "resume", "seed", "log_level"}


def run_seeds(cfg: Config, seeds: Sequence[int]) -> dict[str, dict[str, float | None]]:
    """Trains and tests in `seed_N/`, going on from wherever an earlier call stopped.

    Returns each score's `mean` and `std` over these seeds, which `seeds.json` also holds.
    """
    if len(set(seeds)) < len(seeds) or not all(0 <= seed < 2**32 for seed in seeds):
        raise InputError("--seeds takes different whole numbers from 0 up, as in --seeds 0 1 2.")
    if isinstance(cfg.get("resume"), str):
        raise InputError("Each seed resumes from its own folder. Leave out --resume.")
    path = Path(cfg.work_dir, "seeds.json")
    options = dict(_flat({key: cfg[key] for key in sorted(RUNNER_KEYS & cfg.keys())}))
    record = {"options": options, "scores": _earlier_scores(path, options)}
    for seed in seeds:
        if str(seed) not in record["scores"]:
            _save(path, record)
            record["scores"][str(seed)] = _run(cfg, seed)
            gc.collect()  # or the dead runner's image cache would count against the next one's
    summary = summarise([record["scores"][str(seed)] for seed in seeds])
    _save(path, {"seeds": list(seeds), "summary": summary} | record)
    return summary


def summarise(runs: Sequence[Mapping[str, float]]) -> dict[str, dict[str, float | None]]:
    """Of the scores that every run has. `std` is the sample's standard deviation, or None for one run."""
    columns = {name: [run[name] for run in runs] for name in runs[0] if all(name in run for run in runs)}
    return {
        name: {"mean": statistics.fmean(values), "std": statistics.stdev(values) if runs[1:] else None}
        for name, values in columns.items()
    }


def _run(cfg: Config, seed: int) -> dict[str, float]:
    cfg, folder = deepcopy(cfg), Path(cfg.work_dir, f"seed_{seed}")
    cfg.merge_from_dict({"work_dir": str(folder), "randomness.seed": seed})
    resume_latest(cfg)
    train(cfg)
    barrier()  # the first process writes the weights
    best = sorted(folder.glob("best_*.pth"))
    scores = test(cfg, best[0] if len(best) == 1 else folder / "model.pth")
    return {name: value for name, value in as_plain_data(scores).items() if "/" in name and value is not None}


def _earlier_scores(path: Path, options: Mapping[str, Any]) -> dict[str, Any]:
    """Refuses a folder of another experiment, whose runs would be resumed or counted."""
    if not path.exists():
        return {}
    try:
        record = json.loads(read_text(path))
        earlier, scores = dict(record["options"]), dict(record["scores"])
    except KeyError, TypeError, ValueError:
        raise InputError(f"{path} is damaged. Delete it, and each seed is tested again.") from None
    changed = [key for key in {**earlier, **options} if earlier.get(key) != options.get(key)]
    if changed and (scores or any(path.parent.glob("seed_*/*.pth"))):
        raise InputError(
            f"The runs in {path.parent} had {changed[0]}={earlier.get(changed[0])}, not "
            f"{options.get(changed[0])}. Give the same options, or another --work-dir."
        )
    return scores


def _flat(node: Any, path: str = "") -> Iterator[tuple[str, str]]:
    if not isinstance(node, Mapping | list | tuple):
        yield path[1:], str(as_plain_data(node))
        return
    for key, value in node.items() if isinstance(node, Mapping) else enumerate(node):
        if key not in FREE_OPTIONS:
            yield from _flat(value, f"{path}.{key}")


def _save(path: Path, record: Mapping[str, Any]) -> None:
    """Before the first run there is no process group, so every process writes the same text."""
    if is_main_process():
        write_text(path, json.dumps(record, indent=2) + "\n")
