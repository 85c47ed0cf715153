import json
import os
import subprocess
import sys
from datetime import timedelta

import pytest
import torch

from bev_plugins.engine.processes import join_process_group
from tests.helpers import CHECKOUT, free_port, run

LOOPBACK = {
    "MASTER_ADDR": "127.0.0.1",
    "GLOO_SOCKET_IFNAME": "lo",
    "CUDA_VISIBLE_DEVICES": "",
    "PYTHON": sys.executable,
}


def tool(name, *arguments):
    command = [CHECKOUT / "tools" / name, *map(str, arguments)]
    environment = os.environ | LOOPBACK | {"PORT": free_port()}
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)


def metrics(folder):
    return json.loads((folder / "metrics.json").read_text())


@pytest.fixture(scope="module")
def one_process(config, trained, tmp_path_factory):
    folder = tmp_path_factory.mktemp("one")
    run("test", config, trained / "epoch_11.pth", "--work-dir", folder)
    return folder


def test_two_processes_score_seven_frames_as_one_does(config, trained, one_process, tmp_path):
    done = tool("dist_test.sh", config, trained / "epoch_11.pth", 2, "--work-dir", tmp_path)
    assert done.returncode == 0, done.stderr
    assert metrics(tmp_path) == metrics(one_process)
    assert (tmp_path / "test.txt").read_text() == (one_process / "test.txt").read_text()


def test_two_slurm_tasks_do_too(config, trained, one_process, tmp_path):
    command = [
        sys.executable,
        CHECKOUT / "tools/test.py",
        config,
        trained / "epoch_11.pth",
        "--launcher",
        "slurm",
    ]
    job = (
        os.environ
        | LOOPBACK
        | {"SLURM_NTASKS": "2", "SLURM_NODELIST": "localhost", "MASTER_PORT": free_port()}
    )
    tasks = [
        subprocess.Popen(
            [*command, "--work-dir", tmp_path], env=job | {"SLURM_PROCID": rank, "SLURM_LOCALID": rank}
        )
        for rank in "01"
    ]
    assert [task.wait(300) for task in tasks] == [0, 0]
    assert metrics(tmp_path) == metrics(one_process)


def test_processes_end_training_with_the_same_weights_and_statistics(config, tmp_path):
    (tmp_path / "per_rank.py").write_text(
        "import torch\nfrom mmengine.hooks import Hook\nfrom mmengine.registry import HOOKS\n"
        "@HOOKS.register_module()\nclass SaveEachRank(Hook):\n    def after_train(self, runner):\n"
        "        torch.save(runner.model.state_dict(), f'{runner.work_dir}/{runner.rank}.pt')\n"
    )
    extra = "custom_imports = dict(imports=['bev_plugins.parts', 'per_rank'])\n"
    extra += "custom_hooks = [dict(type='SaveEachRank')]"
    (tmp_path / "mine.py").write_text(config.read_text() + extra)
    options = "--cfg-options", "dataset.indices=5", "model.attention.gate=released"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(tmp_path))
        done = tool("dist_train.sh", tmp_path / "mine.py", 2, "--work-dir", tmp_path / "work", *options)
    assert done.returncode == 0, done.stderr
    torch.testing.assert_close(*(torch.load(tmp_path / f"work/{rank}.pt") for rank in "01"), rtol=0, atol=0)
    assert torch.load(tmp_path / "work/epoch_2.pth")["meta"]["iter"] == 6


def test_bad_input_stops_all_processes_without_a_traceback(config, tmp_path):
    done = tool("dist_train.sh", config, 2, "--work-dir", tmp_path, "--data-root", tmp_path / "nowhere")
    assert done.returncode == 1
    assert "nowhere does not exist" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("launcher", "variables", "address"),
    [
        ("slurm", dict(SLURM_PROCID="5", SLURM_LOCALID="1", SLURM_NTASKS="8", SLURM_NODELIST="n[3-4]"), "n3"),
        (
            "mpi",
            dict(
                OMPI_COMM_WORLD_RANK="5",
                OMPI_COMM_WORLD_LOCAL_RANK="1",
                OMPI_COMM_WORLD_SIZE="8",
                MASTER_ADDR="m",
            ),
            "m",
        ),
    ],
)
def test_a_launchers_variables_become_pytorchs(launcher, variables, address, monkeypatch):
    started = []
    monkeypatch.setattr(os, "environ", dict(variables))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(subprocess, "check_output", lambda command, text: "n3\nn4\n")
    monkeypatch.setattr(
        torch.distributed, "init_process_group", lambda *a, timeout: started.append((*a, timeout))
    )
    join_process_group(launcher, dict(backend="nccl", timeout=60))
    assert started == [("gloo", timedelta(minutes=1))]
    names = "RANK", "LOCAL_RANK", "WORLD_SIZE", "MASTER_ADDR", "MASTER_PORT"
    assert [os.environ[name] for name in names] == ["5", "1", "8", address, "29500"]
