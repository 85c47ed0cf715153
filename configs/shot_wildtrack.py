_base_ = "_base_/shot.py"

model = dict(encoder=dict(num_views=7))
train_dataloader = test_dataloader = dict(
    dataset=dict(type="WildtrackDataset", data_root="data/Wildtrack", input_size=(720, 1280))
)
