# The published architecture at a size that learns in minutes on a GPU, for one rendered camera.
_base_ = ["_base_/bev_crowd_locator.py", "_base_/loaders.py"]

branch = dict(encoder=dict(num_layers=3), decoder=dict(num_layers=3, num_queries=30))
model = dict(
    backbone=dict(
        depth=18,
        init_cfg=dict(checkpoint="hf://timm/resnet18.tv_in1k@bbd144b3e5565108aad885f145491d11bc6ce807"),
    ),
    image_branch=branch,
    bev_branch=branch,
    score_threshold="auto",
)
rendered = dict(type="RenderedDataset", data_root="data/Rendered", input_size=(384, 512))
train_dataloader = dict(
    batch_size=16,
    dataset=dict(
        **rendered,
        pipeline=[
            dict(type="LoadViews"),
            dict(type="RandomViewAffine", flip=0.5, scale=(1, 1), shift=0),
            dict(type="ResampleViews"),
            dict(type="RandomViewColor"),
            dict(type="PackViews"),
        ],
    ),
)
test_dataloader = dict(dataset=rendered)
test_evaluator = [
    dict(type="GroundMetric", radius=1.0),
    dict(type="GroundMetric", radius=0.5, prefix="bev@0.5m"),
]
train_cfg = dict(type="EpochBasedTrainLoop", max_epochs=6)
param_scheduler = dict(rise=0.1, finish=0.01, momentum=(0.9, 0.9))
optim_wrapper = dict(optimizer=dict(lr=2e-4))
auto_scale_lr = dict(base_batch_size=16)
