# Table 3, row 2: suppression, but no BEV branch.
_base_ = "../bev_crowd_locator_cityuhk.py"

model = dict(bev_branch=None)
