# Our control for Table 3: the last layer's loss counts twice, as with suppression, but no pair is merged.
_base_ = "../bev_crowd_locator_cityuhk.py"

model = dict(image_branch=dict(head=dict(suppression=dict(pairs=0))))
