"""Cameras from calibration files and point pairs. docs/calibration.md lists what they may hold."""
