"""Configs, checkpoints and the runner."""
