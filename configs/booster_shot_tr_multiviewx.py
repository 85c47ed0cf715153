_base_ = "booster_shot_multiviewx.py"

model = dict(encoder=dict(type="ShadowTransformer"))
