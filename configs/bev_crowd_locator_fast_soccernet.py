_base_ = ["_base_/bev_crowd_locator_fast.py", "_base_/soccernet.py"]

published = "bev_crowd_locator_soccernet"
model = dict(pose_net=dict(type="PitchCameraNet"), warp=dict(size=(96, 64)))
train_cfg = dict(type="EpochBasedTrainLoop", max_epochs=4)
