import pytest
import torch

from bev_plugins.engine.schedule import OneCycle


def history(make_optimiser, make_schedule, steps):
    optimiser = make_optimiser([torch.zeros(1, requires_grad=True)], lr=0.1)
    schedule, values = make_schedule(optimiser), []
    for _ in range(steps):
        group = optimiser.param_groups[0]
        values += [group["lr"], group["betas"][0] if "betas" in group else group["momentum"]]
        optimiser.step()
        schedule.step()
    return values


@pytest.mark.parametrize("optimiser", [torch.optim.Adam, torch.optim.SGD])
def test_rate_and_momentum_follow_pytorchs_one_cycle(optimiser):
    ours = history(optimiser, lambda o: OneCycle(o, 57, by_epoch=False), 57)
    theirs = history(optimiser, lambda o: torch.optim.lr_scheduler.OneCycleLR(o, 0.1, total_steps=57), 57)
    assert ours == pytest.approx(theirs)


@pytest.mark.parametrize("steps", [1, 2, 3, 4])
def test_a_run_of_a_few_steps_still_learns(steps):
    assert max(history(torch.optim.Adam, lambda o: OneCycle(o, steps, by_epoch=False), steps)[::2]) > 0.05
