# Your own camera: --data-root takes the scene file. docs/scene.md says how the sizes are chosen.
_base_ = ["_base_/bev_crowd_locator_fast.py", "_base_/loaders.py"]

from_scene = dict(samples=10000)  # frames to train on, repeats included
scene = dict(type="SceneDataset", data_root="data/scene.yaml", input_size="auto", single_camera=True)
train_dataloader = dict(
    batch_size=2,
    dataset=dict(
        **scene,
        pipeline=[
            dict(type="LoadViews"),
            dict(type="RandomViewAffine", flip=0.5, scale=(0.7, 1.5), shift=0.15),
            dict(type="ResampleViews"),
            dict(type="RandomViewColor"),
            dict(type="PackViews"),
        ],
    ),
)
test_dataloader = dict(dataset=scene)
test_evaluator = [dict(type="GroundMetric"), dict(type="GroundMetric", radius=0.5, prefix="bev@0.5m")]
train_cfg = dict(type="EpochBasedTrainLoop", max_epochs="auto")
auto_scale_lr = dict(base_batch_size=2)
