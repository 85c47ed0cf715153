"""Scores. Only the MMEngine metrics import torch, so that scoring a file starts quickly."""
