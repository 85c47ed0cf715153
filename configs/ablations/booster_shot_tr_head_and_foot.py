# Table 9, row 3: heads as well as feet in the per-view loss.
_base_ = "../booster_shot_tr_multiviewx.py"

model = dict(view_head=dict(points=["foot", "head"]))
