# SHOT as released, where the steps between planes grow: 10, 20, 30 and 40 cm.
_base_ = "mvdet.py"

model = dict(
    view_head=dict(peak=1 / 16, sum_views=True),
    reducer=dict(type="DilatedReducer", out_channels=128),
    attention=dict(type="SoftSelection"),
    view_transformer=dict(heights=[0.0, 0.1, 0.3, 0.6, 1.0], plane_conv=True, sum_planes=True),
)
optim_wrapper = dict(optimizer=dict(lr=0.15))
