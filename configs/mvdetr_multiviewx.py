_base_ = "_base_/mvdetr.py"

model = dict(encoder=dict(num_views=6))
train_dataloader = test_dataloader = dict(
    dataset=dict(type="MultiviewXDataset", data_root="data/MultiviewX", input_size=(720, 1280))
)
