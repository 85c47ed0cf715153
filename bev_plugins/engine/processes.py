"""The process group of a distributed run."""

import gc
import os
import subprocess
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

import torch
from mmengine.dist import is_distributed

from ..errors import InputError
from ..models.precision import default_device

# Where each launcher puts a process's rank, its rank on the node, and the number of processes.
VARIABLES = {
    "pytorch": ("RANK", "LOCAL_RANK", "WORLD_SIZE"),
    "slurm": ("SLURM_PROCID", "SLURM_LOCALID", "SLURM_NTASKS"),
    "mpi": ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_SIZE"),
}
DEFAULT_PORT = "29500"


def join_process_group(launcher: str, dist_cfg: Mapping[str, Any]) -> None:
    """Starts gloo if there is no GPU. With one, MMEngine starts the group: its launchers all select a GPU."""
    if launcher not in VARIABLES or is_distributed():
        return
    if (rank := VARIABLES[launcher][0]) not in os.environ:
        raise InputError(f"--launcher {launcher} needs {rank}. Start with tools/dist_*.sh or srun.")
    if default_device() == "cuda":
        return
    for name, source in zip(VARIABLES["pytorch"], VARIABLES[launcher], strict=True):
        os.environ[name] = os.environ[source]
    if launcher == "slurm" and "MASTER_ADDR" not in os.environ:
        command = ["scontrol", "show", "hostname", os.environ["SLURM_NODELIST"]]
        os.environ["MASTER_ADDR"] = subprocess.check_output(command, text=True).split()[0]
    os.environ["MASTER_PORT"] = str(dist_cfg.get("port") or os.environ.get("MASTER_PORT", DEFAULT_PORT))
    timeout = timedelta(seconds=dist_cfg["timeout"]) if dist_cfg.get("timeout") else None
    torch.distributed.init_process_group("gloo", timeout=timeout)


def leave_process_group() -> None:
    """For the end of a successful program, where NCCL would otherwise print a warning."""
    if is_distributed():
        gc.collect()  # a dead runner keeps gloo's threads, which can abort the process as Python ends
        torch.distributed.destroy_process_group()
