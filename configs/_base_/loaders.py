# Loaders and scoring. A config adds the dataset's type, folder and input size, and the training pipeline.
_base_ = "runtime.py"

train_dataloader = dict(
    batch_size=1, num_workers=8, sampler=dict(type="SeededSampler"), dataset=dict(split="train")
)
test_dataloader = dict(
    batch_size=1,
    num_workers=8,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(
        split="test", pipeline=[dict(type="LoadViews"), dict(type="ResampleViews"), dict(type="PackViews")]
    ),
)
test_cfg = dict(type="PredictionLoop")
test_evaluator = [dict(type="GroundMetric"), dict(type="TrackingMetric", radius=1.0)]
param_scheduler = dict(type="OneCycle", by_epoch=False)
auto_scale_lr = dict(enable=False, base_batch_size=1)
