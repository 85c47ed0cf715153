_base_ = ["_base_/bev_crowd_locator_fast.py", "_base_/cityuhk.py"]

model = dict(
    pose_net=dict(
        type="CameraPoseNet", conv_channels=(64, 96, 128), dropout=0.0, pitch_weight=40.0, height_weight=0.2
    ),
    image_branch=dict(decoder=dict(num_queries=200)),
    bev_branch=dict(decoder=dict(num_queries=200)),
    true_pose_epochs=2,
)
train_cfg = dict(type="EpochBasedTrainLoop", max_epochs=10)
