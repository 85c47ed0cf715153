# Table 3, row 3, and Table 5, row 1: the BEV branch, but no suppression.
_base_ = "../bev_crowd_locator_cityuhk.py"

model = dict(image_branch=dict(head=dict(suppression=None)))
