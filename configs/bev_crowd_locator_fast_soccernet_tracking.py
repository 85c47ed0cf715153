# SoccerNet Tracking has no pitch positions and no cameras, so only the image branch can learn.
_base_ = "bev_crowd_locator_fast_soccernet.py"

model = dict(pose_net=None, bev_branch=None)
clips = dict(type="SoccerNetTrackingDataset", data_root="data/SoccerNet-Tracking")
train_dataloader = test_dataloader = dict(dataset=clips)
test_evaluator = [dict(type="TrackingMetric", tracker=_base_.tracking.tracker)]
