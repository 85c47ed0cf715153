import socket
import time
from pathlib import Path

import numpy as np
import torch
from mmengine.optim import build_optim_wrapper
from mmengine.structures import InstanceData

from bev_plugins.cli import main
from bev_plugins.geometry import Ground, View
from bev_plugins.people import read_people
from bev_plugins.structures import BEVDataSample
from bev_plugins.synthetic import ring_rig

CHECKOUT = Path(__file__).parents[1]
PATIENCE = 60  # seconds
GROUND = Ground((-1.0, 3.0), (2.0, 5.0))
TINY_CONFIG = f"""
_base_ = {str(CHECKOUT / "configs/booster_shot_fast_demo.py")!r}
model = dict(
    backbone=dict(base_channels=16),
    neck=dict(in_channels=[32, 64], out_channels=32),
    view_transformer=dict(cell=0.2),
    encoder=dict(view_channels=16, channels=16, dilations=[1, 2]),
    head=dict(offset_radius=1),
)
train_dataloader = test_dataloader = dict(
    num_workers=0, dataset=dict(data_root={{root!r}}, input_size=(96, 160))
)
train_cfg = dict(max_epochs=2)
optim_wrapper = dict(optimizer=dict(lr=5e-3))
"""


def run(*arguments):
    assert main(list(map(str, arguments))) == 0


def people_by_frame(path):
    return read_people(path).positions_by_frame()


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return str(probe.getsockname()[1])


def random_batch(views=(3,), people=(2,), size=(64, 96), seed=0):
    """What a loader gives: noise images under a ring of cameras."""
    rng = np.random.default_rng(seed)
    batch = {"inputs": [], "data_samples": []}
    for num_views, num_people in zip(views, people, strict=True):
        cameras = ring_rig(GROUND, num_views, size, seed)
        sample = BEVDataSample(metainfo={"views": tuple(map(View.of, cameras)), "ground": GROUND})
        sample.gt_instances = InstanceData(positions=rng.uniform(GROUND.low, GROUND.high, (num_people, 2)))
        batch["inputs"].append(torch.from_numpy(rng.integers(0, 256, (num_views, 3, *size), dtype=np.uint8)))
        batch["data_samples"].append(sample)
    return batch


def weights_without_gradient(model, batch, optim_wrapper, exempt=(), steps=3):
    """Trains a few steps, since a layer that starts at zero passes no gradient back in the first."""
    optimiser = build_optim_wrapper(model, optim_wrapper)
    idle = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
    idle = {name: weight for name, weight in idle.items() if not name.endswith(exempt)}
    for _ in range(steps):
        loss = model.parse_losses(model(**model.data_preprocessor(batch, True), mode="loss"))[0]
        assert loss.isfinite()
        optimiser.backward(loss)
        idle = {name: weight for name, weight in idle.items() if weight.grad is None or not weight.grad.any()}
        optimiser.step()
        optimiser.zero_grad()
        if not idle:
            break
    return list(idle)


def weights(path):
    return torch.load(path, weights_only=True)["state_dict"]
