# Your own camera: --data-root takes the scene file. docs/scene.md says how the sizes are chosen.
_base_ = "_base_/bev_crowd_locator_fast_fixed.py"

from_scene = dict(samples=10000)  # frames to train on, repeats included
branch = dict(decoder=dict(num_queries="auto"))
model = dict(image_branch=branch, bev_branch=branch)
scene = dict(type="SceneDataset", data_root="data/scene.yaml", input_size="auto", single_camera=True)
train_dataloader = test_dataloader = dict(dataset=scene)
test_evaluator = [dict(type="GroundMetric"), dict(type="GroundMetric", radius=0.5, prefix="bev@0.5m")]
train_cfg = dict(type="EpochBasedTrainLoop", max_epochs="auto")
