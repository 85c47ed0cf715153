_base_ = "loaders.py"

cityuhk = dict(
    type="CityUHKDataset", data_root="data/CityUHK-X-BEV", datalist="scene-mixed", input_size=(384, 512)
)
train_dataloader = dict(
    batch_size=8,
    dataset=dict(
        **cityuhk,
        pipeline=[
            dict(type="LoadViews"),
            # A zoom or a shift would pass for another pose.
            dict(type="RandomViewAffine", flip=0.5, scale=(1, 1), shift=0),
            dict(type="ResampleViews"),
            dict(type="RandomViewColor"),
            dict(type="PackViews"),
        ],
    ),
)
test_dataloader = dict(dataset=cityuhk)
test_evaluator = [dict(type="GroundMetric"), dict(type="SocialDistanceMetric"), dict(type="PoseMetric")]
auto_scale_lr = dict(base_batch_size=8)
