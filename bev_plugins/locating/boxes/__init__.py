"""People on the ground, from a person detector's boxes and the cameras' calibration."""
