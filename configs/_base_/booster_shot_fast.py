# Our design: HAM over stacked homographies, for any number of cameras in any order.
_base_ = ["fast.py", "loaders.py"]

published = "booster_shot_wildtrack"  # the benchmark's baseline
model = dict(
    type="DenseBEVDetector",
    attention=dict(type="HAMNeck", gate="learned", mix=True, spatial_channels=4),
    view_transformer=dict(type="StackedHomography", heights=[0.0, 0.55, 1.1, 1.65], cell=0.1),
    encoder=dict(type="PooledGroundNet"),
    head=dict(
        type="HeatmapHead",
        sigma=0.25,
        offset_radius=2,
        prior_logit=-4.6,
        nms_radius=0.5,
        loss_heatmap=dict(type="HeatmapFocalLoss"),
    ),
)
train_dataloader = dict(
    dataset=dict(
        pipeline=[
            dict(type="RandomDropViews", prob=0.3),
            dict(type="LoadViews"),
            dict(type="RandomEmptySite", prob=0.1),  # only where a scene has unlabelled ground
            dict(type="RandomViewAffine", flip=0.5, scale=(0.8, 1.2), shift=0.1),
            dict(type="ResampleViews"),
            dict(type="RandomViewColor"),
            dict(type="PackViews"),
        ]
    )
)
train_cfg = dict(type="EpochBasedTrainLoop", max_epochs=12)
