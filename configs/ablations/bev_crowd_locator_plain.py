# Table 3, row 1: no BEV branch and no suppression.
_base_ = "../bev_crowd_locator_cityuhk.py"

model = dict(bev_branch=None, image_branch=dict(head=dict(suppression=None)))
