# BEVCrowdLocator's pose network alone, with BEV-Net's loss.
_base_ = ["_base_/pose_net.py", "_base_/cityuhk.py"]

model = dict(
    type="PoseEstimator",
    data_preprocessor=dict(type="ViewPreprocessor"),
    pose_net=dict(_base_.pose_net, pitch_weight=1.0, height_weight=0.01),
)
test_evaluator = [dict(type="PoseMetric")]
train_cfg = dict(type="EpochBasedTrainLoop", max_epochs=50)
optim_wrapper = dict(
    type="OptimWrapper", optimizer=dict(type="AdamW", lr=1e-4, weight_decay=1e-5, fused=True)
)
