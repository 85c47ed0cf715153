# What both fast designs share: ResNet-18 merged at stride 8, and the optimiser.
model = dict(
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
        init_cfg=dict(
            type="PretrainedBackbone",
            checkpoint="hf://timm/resnet18.a1_in1k@491b427b45c94c7fb0e78b5474cc919aff584bbf",
        ),
    ),
    neck=dict(type="MergeNeck", in_channels=[128, 256], out_channels=64, num_convs=1),
    score_threshold="auto",
    precision="auto",
)
optim_wrapper = dict(
    type="OptimWrapper",
    clip_grad=dict(max_norm=10),
    optimizer=dict(type="AdamW", lr=2e-3, weight_decay=0.05, fused=True),
)
