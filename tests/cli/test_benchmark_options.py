import os

import pytest

from bev_plugins.benchmark import comparison


@pytest.mark.parametrize("option", ["--seconds=inf", "--seconds=nan", "--cameras=0", "--people=5001"])
def test_a_number_out_of_range_is_refused(option, refusal):
    assert option.partition("=")[0] in refusal("benchmark", "booster_shot_fast_demo", option)


def test_a_killed_trial_is_reported_in_one_line(config, refusal, monkeypatch):
    monkeypatch.setattr(comparison, "compare", lambda *_: comparison._alone(os._exit, 9))
    assert "memory" in refusal("benchmark", config, "--people", 1)
