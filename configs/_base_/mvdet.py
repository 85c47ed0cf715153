# MVDet as published: one plane, all 512 channels, and training from scratch with no augmentation.
_base_ = "loaders.py"

model = dict(
    type="DenseBEVDetector",
    data_preprocessor=dict(type="ViewPreprocessor"),
    backbone=dict(type="DilatedResNet", depth=18, norm_eval=False, zero_init_residual=False),
    neck=dict(type="UpsampleNeck", channels=512, scale=3),
    view_head=dict(type="OccupancyViewHead"),
    view_transformer=dict(type="StackedHomography", heights=[0.0], cell=0.1),
    encoder=dict(type="WideGroundNet"),
    head=dict(type="OccupancyHead", nms_radius=0.5),
    score_threshold=0.4,
    precision="auto",
)
train_dataloader = dict(dataset=dict(pipeline=_base_.test_dataloader.dataset.pipeline))
train_cfg = dict(type="EpochBasedTrainLoop", max_epochs=10)
optim_wrapper = dict(
    type="OptimWrapper", optimizer=dict(type="SGD", lr=0.1, momentum=0.9, weight_decay=5e-4, fused=True)
)
randomness = dict(seed=1)
