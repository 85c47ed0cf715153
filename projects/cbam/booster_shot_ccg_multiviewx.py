# Table 7: CCG in HAM's place.
_base_ = "../../configs/booster_shot_multiviewx.py"

custom_imports = dict(imports=["bev_plugins.parts", "projects.cbam"])
model = dict(attention=dict(_delete_=True, type="CCGNeck"))
