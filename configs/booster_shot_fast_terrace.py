_base_ = "_base_/booster_shot_fast.py"

published = "booster_shot_terrace"
train_dataloader = test_dataloader = dict(
    dataset=dict(type="TerraceDataset", data_root="data/Terrace", input_size=(288, 368))
)
