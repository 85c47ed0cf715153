"""Scores. Only `metrics` imports torch, so that scoring a file starts quickly."""
