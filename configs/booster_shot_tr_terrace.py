_base_ = "booster_shot_terrace.py"

model = dict(encoder=dict(type="ShadowTransformer"))
