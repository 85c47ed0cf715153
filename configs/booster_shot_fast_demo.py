_base_ = "_base_/booster_shot_fast.py"

model = dict(backbone=dict(init_cfg=None))  # no download
train_dataloader = test_dataloader = dict(
    dataset=dict(type="RenderedDataset", data_root="work_dirs/demo/scene", input_size=(256, 448))
)
