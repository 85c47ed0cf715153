# Booster-SHOT as its authors released it.
_base_ = "loaders.py"

model = dict(
    type="DenseBEVDetector",
    data_preprocessor=dict(type="ViewPreprocessor"),
    backbone=dict(
        type="DilatedResNet",
        depth=18,
        norm_eval=False,
        init_cfg=dict(
            type="PretrainedBackbone",
            checkpoint="hf://timm/resnet18.tv_in1k@bbd144b3e5565108aad885f145491d11bc6ce807",
        ),
    ),
    neck=dict(type="MergeNeck", in_channels=[512], out_channels=128),
    view_head=dict(type="ViewHead", points=["foot"], loss_heatmap=dict(type="HeatmapFocalLoss")),
    attention=dict(type="HAMNeck", gate="released"),
    view_transformer=dict(type="StackedHomography", heights=[0.0, 0.1, 0.2, 0.3], cell=0.1, plane_conv=True),
    encoder=dict(type="ConvGroundNet"),
    head=dict(type="HeatmapHead", sigma=0.25, nms_radius=0.5, loss_heatmap=dict(type="HeatmapFocalLoss")),
    score_threshold=0.5,
    precision="auto",
)
train_dataloader = dict(
    dataset=dict(
        pipeline=[
            dict(type="LoadViews"),
            dict(type="RandomViewAffine", flip=0.5, scale=(0.6, 1.4), shift=0.2),
            dict(type="ResampleViews"),
            dict(type="PackViews"),
        ]
    )
)
train_cfg = dict(type="EpochBasedTrainLoop", max_epochs=7)
optim_wrapper = dict(type="OptimWrapper", optimizer=dict(type="Adam", lr=5e-4, weight_decay=1e-4, fused=True))
