# Table 5, row 2: the last layer has only the loss after suppression.
_base_ = "../bev_crowd_locator_cityuhk.py"

model = dict(image_branch=dict(head=dict(plain_last_layer=False)))
