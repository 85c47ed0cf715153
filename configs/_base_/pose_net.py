pose_net = dict(
    type="CameraPoseNet",
    in_channels=512,
    backbone=dict(
        type="VGGFeatures", init_cfg=dict(type="PretrainedBackbone", checkpoint="hf://timm/vgg16.tv_in1k")
    ),
    pitch_weight=2.0,
    height_weight=0.02,
)
