_base_ = "_base_/booster_shot_fast.py"

train_dataloader = test_dataloader = dict(
    dataset=dict(type="WildtrackDataset", data_root="data/Wildtrack", input_size=(544, 960))
)
