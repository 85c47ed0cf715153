# Our design: point queries in both branches, proposed from convolutional maps at stride 8.
_base_ = "fast.py"

published = "bev_crowd_locator_cityuhk"  # the benchmark's baseline
head = dict(
    type="BEVPointHead",
    in_cells=True,
    point_weight=0.5,
    assigner=dict(type="HungarianPointAssigner", point_weight=1.0),
    loss_score=dict(type="FocalLoss", alpha=0.5, loss_weight=2.0),
)
model = dict(
    type="QueryBEVDetector",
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
)
