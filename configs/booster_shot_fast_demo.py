_base_ = "_base_/booster_shot_fast.py"

model = dict(backbone=dict(init_cfg=None, frozen_stages=-1))  # from scratch, so no download
train_cfg = dict(max_epochs=3)
train_dataloader = test_dataloader = dict(
    dataset=dict(type="RenderedDataset", data_root="work_dirs/demo/scene", input_size=(256, 448))
)
