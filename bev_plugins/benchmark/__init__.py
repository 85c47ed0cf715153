"""Timing a config, with random weights and a rendered frame. docs/speed.md gives the method."""
