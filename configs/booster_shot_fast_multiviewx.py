_base_ = "_base_/booster_shot_fast.py"

published = "booster_shot_multiviewx"
train_dataloader = test_dataloader = dict(
    dataset=dict(type="MultiviewXDataset", data_root="data/MultiviewX", input_size=(544, 960))
)
