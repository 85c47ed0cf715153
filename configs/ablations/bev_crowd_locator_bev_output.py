# Table 4, Feet@BEV: the BEV branch gives the positions.
_base_ = "../bev_crowd_locator_cityuhk.py"

model = dict(output="bev")
