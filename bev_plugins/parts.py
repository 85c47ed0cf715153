"""Importing this registers every part. Configs name it in `custom_imports`."""

from . import datasets, models  # noqa: F401
from .engine import hooks, runner, running_model, schedule  # noqa: F401
from .evaluation import metrics, social_metric, tracking_metric  # noqa: F401
