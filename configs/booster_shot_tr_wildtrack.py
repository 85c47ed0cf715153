_base_ = "booster_shot_wildtrack.py"

model = dict(encoder=dict(type="ShadowTransformer"))
