pose_net = dict(
    type="CameraPoseNet",
    in_channels=512,
    backbone=dict(
        type="VGGFeatures",
        init_cfg=dict(
            type="PretrainedBackbone",
            checkpoint="hf://timm/vgg16.tv_in1k@b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
        ),
    ),
    pitch_weight=2.0,
    height_weight=0.02,
)
