"""Our checkpoints under MMEngine's own `Runner`."""

from typing import Any

from mmengine.hooks import Hook
from mmengine.runner import Runner

from ...models.weights import load_strictly
from ...registry import HOOKS
from ..checkpoint import as_plain_data, check_same_model, require_our_format
from ..resuming import require_resumable, resumed_info, saved_info
from ..runner import BEVRunner
from ..running_model import describe_model, detector_of


@HOOKS.register_module()
class StockRunnerHook(Hook):
    """Makes the stock runner write and read the checkpoints that `BEVRunner` does, and as strictly.

    Its own hold objects that PyTorch refuses to load, so it could not even resume from them.
    """

    priority = "LOWEST"  # after the hooks that add to a checkpoint

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        if not isinstance(runner, BEVRunner):
            del checkpoint["message_hub"]
            checkpoint["meta"].pop("dataset_meta", None)
            checkpoint["runtime_info"] = saved_info(runner)
            checkpoint.update(as_plain_data(describe_model(runner) | checkpoint))

    def after_load_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        training = not isinstance(runner.optim_wrapper, dict | None)  # `train` has built it
        if isinstance(runner, BEVRunner) or (training and not runner._resume):
            return
        source = runner._load_from or "The checkpoint"
        require_our_format(checkpoint, source)
        check_same_model(source, checkpoint, runner.cfg)
        load_strictly(detector_of(runner), checkpoint["state_dict"], source)
        info = resumed_info(runner, checkpoint)
        checkpoint["message_hub"] = {"log_scalars": {}, "runtime_info": info, "resumed_keys": {}}
        if training:
            require_resumable(runner, checkpoint, source)
            checkpoint["meta"]["dataset_meta"] = runner.train_dataloader.dataset.metainfo
