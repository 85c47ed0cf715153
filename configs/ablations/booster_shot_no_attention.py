# Table 7, row 1: SHOT's soft selection in HAM's place. The rows for CBAM and CCG are in projects/cbam.
_base_ = "../booster_shot_multiviewx.py"

model = dict(attention=dict(_delete_=True, type="SoftSelection"), view_transformer=dict(sum_planes=True))
