_base_ = "shot_multiviewx.py"

model = dict(
    attention=dict(type="HAMNeck", gate="released"),
    view_transformer=dict(heights=[0.0, 0.1, 0.3, 0.6], sum_planes=False),
)
