"""Scores. Only `metrics` and `social_metric` import torch, so that scoring a file starts quickly."""
