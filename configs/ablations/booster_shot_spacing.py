# Table 8, with planes 60 cm apart. Sweep model.view_transformer.heights.
_base_ = "../booster_shot_multiviewx.py"

model = dict(view_transformer=dict(heights=[0.0, 0.6, 1.2, 1.8]))
