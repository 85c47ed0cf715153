# Table 3, with 6 planes spaced as SHOT's code spaces them. Sweep model.view_transformer.heights.
_base_ = "../shot_ham_multiviewx.py"

model = dict(view_transformer=dict(heights=[0.0, 0.1, 0.3, 0.6, 1.0, 1.5]))
