_base_ = ["_base_/bev_crowd_locator.py", "_base_/pose_net.py", "_base_/cityuhk.py"]

model = dict(pose_net=_base_.pose_net, true_pose_epochs=5)
train_cfg = dict(type="EpochBasedTrainLoop", max_epochs=500)
param_scheduler = dict(rise=0.01, start=0.1, finish=0.01, momentum=(0.9, 0.9))
