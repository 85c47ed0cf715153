# Your own cameras: --data-root takes the scene file. docs/scene.md says how the sizes are chosen.
_base_ = "_base_/booster_shot_fast.py"

from_scene = dict(samples=2900)  # frames to train on, repeats included
model = dict(view_transformer=dict(cell="auto"))
train_cfg = dict(max_epochs="auto")
train_dataloader = test_dataloader = dict(
    dataset=dict(type="SceneDataset", data_root="data/scene.yaml", input_size="auto")
)
test_evaluator = [dict(type="GroundMetric")]
