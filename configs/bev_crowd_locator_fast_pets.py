_base_ = ["_base_/bev_crowd_locator_fast.py", "_base_/loaders.py"]

pets = dict(
    type="MOTDataset", data_root="data/PETS09-S2L1", first_test_frame=557, fps=7, input_size=(432, 576)
)
train_dataloader = dict(
    batch_size=2,
    dataset=dict(
        **pets,
        pipeline=[
            dict(type="LoadViews"),
            dict(type="RandomViewAffine", flip=0.5, scale=(0.7, 1.5), shift=0.15),
            dict(type="ResampleViews"),
            dict(type="RandomViewColor"),
            dict(type="PackViews"),
        ],
    ),
)
test_dataloader = dict(dataset=pets)
test_evaluator = [
    dict(type="GroundMetric"),
    dict(type="GroundMetric", radius=0.5, prefix="bev@0.5m"),
    dict(type="TrackingMetric"),
]
train_cfg = dict(type="EpochBasedTrainLoop", max_epochs=20)
auto_scale_lr = dict(base_batch_size=2)
