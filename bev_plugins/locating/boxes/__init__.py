"""Model-labelled ground positions, from a public person detector's boxes and a scene's calibration."""
