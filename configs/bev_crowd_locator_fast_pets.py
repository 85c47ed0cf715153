_base_ = "_base_/bev_crowd_locator_fast_fixed.py"

pets = dict(
    type="MOTDataset", data_root="data/PETS09-S2L1", first_test_frame=557, fps=7, input_size=(432, 576)
)
train_dataloader = test_dataloader = dict(dataset=pets)
test_evaluator = [
    dict(type="GroundMetric"),
    dict(type="GroundMetric", radius=0.5, prefix="bev@0.5m"),
    dict(type="TrackingMetric"),
]
train_cfg = dict(type="EpochBasedTrainLoop", max_epochs=20)
