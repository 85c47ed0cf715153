# Table 9, row 1: no loss in the images.
_base_ = "../booster_shot_tr_multiviewx.py"

model = dict(view_head=None)
