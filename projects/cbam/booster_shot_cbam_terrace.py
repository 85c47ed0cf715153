_base_ = "../../configs/booster_shot_fast_terrace.py"

custom_imports = dict(imports=["bev_plugins.parts", "projects.cbam"])
model = dict(attention=dict(_delete_=True, type="CBAMNeck"))
