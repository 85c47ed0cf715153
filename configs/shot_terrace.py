_base_ = "_base_/shot.py"

model = dict(encoder=dict(num_views=4), score_threshold="auto")
train_dataloader = test_dataloader = dict(
    dataset=dict(type="TerraceDataset", data_root="data/Terrace", input_size=(288, 360))
)
