"""People's positions on the ground from calibrated cameras. `bev_plugins.parts` registers the parts."""
