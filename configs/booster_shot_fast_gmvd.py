_base_ = "_base_/booster_shot_fast.py"

published = "booster_shot_multiviewx"
train_dataloader = test_dataloader = dict(
    dataset=dict(type="GMVDDataset", data_root="data/GMVD_DATA", input_size=(544, 960))
)
test_evaluator = [dict(type="GroundMetric", by_sequence=True)]  # as the benchmark averages
train_cfg = dict(max_epochs=4)
