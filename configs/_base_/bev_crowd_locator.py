# BEVCrowdLocator as published. docs/bev_crowd_locator.md gives our reading of what the paper leaves open.
branch = dict(
    type="PointBranch",
    encoder=dict(type="TransformerMapEncoder", num_layers=6),
    decoder=dict(type="ConditionalDecoder", num_layers=6, num_queries=500),
)
head = dict(
    type="BEVPointHead",
    point_weight=2.5,
    assigner=dict(type="HungarianPointAssigner", point_weight=2.5),
    loss_score=dict(type="FocalLoss", alpha=0.25, gamma=2.0),
)
model = dict(
    type="QueryBEVDetector",
    data_preprocessor=dict(type="ViewPreprocessor"),
    backbone=dict(
        type="ResNet",
        depth=50,
        out_indices=(3,),
        frozen_stages=1,
        norm_cfg=dict(type="BN", requires_grad=False),
        norm_eval=True,
        init_cfg=dict(
            type="PretrainedBackbone",
            checkpoint="hf://timm/resnet50.tv_in1k@78f3ecfdb38e06d9b8397f662e7ab8fee96026fa",
        ),
    ),
    image_branch=dict(**branch, head=dict(**head, suppression=dict(type="ProximitySuppression", pairs=2))),
    warp=dict(type="GroundWarp"),
    bev_branch=dict(**branch, head=head),
    fusion=dict(type="WarpFusion", hidden=768),
    output="feet",
    score_threshold=0.35,
    precision="auto",
)
optim_wrapper = dict(
    type="OptimWrapper",
    clip_grad=dict(max_norm=0.1),
    optimizer=dict(type="AdamW", lr=1e-4, weight_decay=1e-4, fused=True),
)
