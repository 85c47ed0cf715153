# Table 5, row 3: suppression in the BEV branch instead.
_base_ = "../bev_crowd_locator_cityuhk.py"

model = dict(
    image_branch=dict(head=dict(suppression=None)),
    bev_branch=dict(head=dict(suppression=dict(type="ProximitySuppression", pairs=2))),
)
