# Our design: point queries in both branches, proposed from convolutional maps at stride 8.

head = dict(
    type="BEVPointHead",
    in_cells=True,
    point_weight=0.5,
    assigner=dict(type="HungarianPointAssigner", point_weight=1.0),
    loss_score=dict(type="FocalLoss", alpha=0.5, loss_weight=2.0),
)
model = dict(
    type="QueryBEVDetector",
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
    image_branch=dict(
        type="PointBranch",
        encoder=dict(type="ResidualConvs", dilations=(2, 4, 1), norm_cfg=dict(type="BN")),
        decoder=dict(type="ProposalDecoder", num_queries=64),
        head=dict(**head, suppression=dict(type="ProximitySuppression", pairs=2, max_distance=1.0)),
    ),
    warp=dict(type="GroundWarp", size=(48, 64)),
    bev_branch=dict(
        type="PointBranch",
        encoder=dict(type="ResidualConvs", dilations=(1, 2), norm_cfg=dict(type="BN")),
        decoder=dict(type="ProposalDecoder", num_queries=64, num_layers=1, window=(2, 2, 2)),
        head=head,
    ),
    fusion=dict(type="WarpFusion", hidden=64),
    score_threshold="auto",
    precision="auto",
)
optim_wrapper = dict(
    type="OptimWrapper",
    clip_grad=dict(max_norm=10),
    optimizer=dict(type="AdamW", lr=2e-3, weight_decay=0.05, fused=True),
)
