# Our design: HAM over stacked homographies, for any number of cameras in any order.
_base_ = "loaders.py"

model = dict(
    type="DenseBEVDetector",
    data_preprocessor=dict(type="ViewPreprocessor"),
    backbone=dict(
        type="ResNet",
        depth=18,
        num_stages=3,
        strides=(1, 2, 2),
        dilations=(1, 1, 1),
        out_indices=(1, 2),
        frozen_stages=0,
        norm_eval=False,
        init_cfg=dict(type="PretrainedBackbone", checkpoint="hf://timm/resnet18.a1_in1k"),
    ),
    neck=dict(type="MergeNeck", in_channels=[128, 256], out_channels=64, num_convs=1),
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
    score_threshold="auto",
    precision="auto",
)
train_dataloader = dict(
    dataset=dict(
        pipeline=[
            dict(type="RandomDropViews", prob=0.3),
            dict(type="LoadViews"),
            dict(type="RandomViewAffine", flip=0.5, scale=(0.8, 1.2), shift=0.1),
            dict(type="ResampleViews"),
            dict(type="RandomViewColor"),
            dict(type="PackViews"),
        ]
    )
)
train_cfg = dict(type="EpochBasedTrainLoop", max_epochs=12)
optim_wrapper = dict(
    type="OptimWrapper",
    clip_grad=dict(max_norm=10),
    optimizer=dict(type="AdamW", lr=2e-3, weight_decay=0.05, fused=True),
)
