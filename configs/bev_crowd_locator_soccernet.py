# The paper does not say how its pose network serves a moving camera, so here the camera is given.
_base_ = ["_base_/bev_crowd_locator.py", "_base_/soccernet.py"]

model = dict(warp=dict(size=(30, 20)))
train_cfg = dict(type="EpochBasedTrainLoop", max_epochs=30)
param_scheduler = dict(rise=0.01, start=0.1, finish=0.01, momentum=(0.9, 0.9))
