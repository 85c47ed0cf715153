# Table 4, Head@IV: heads in the image, placed 1.75 m above the ground.
_base_ = "../bev_crowd_locator_cityuhk.py"

model = dict(output="heads")
