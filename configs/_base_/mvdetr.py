# MVDeTr as published. Booster-SHOT took its backbone, heads, losses and augmentation from it.
_base_ = "booster_shot.py"

model = dict(
    attention=None,
    view_transformer=dict(heights=[0.0], plane_conv=False),
    encoder=dict(type="ShadowTransformer"),
    score_threshold=0.6,
)
train_cfg = dict(max_epochs=10)
