_base_ = "loaders.py"

gsr = dict(type="SoccerNetGSRDataset", data_root="data/SoccerNetGS", input_size=(544, 960))
train_dataloader = dict(
    batch_size=4,
    dataset=dict(
        **gsr,
        pipeline=[
            dict(type="LoadViews"),
            # A flip would swap the ends of the pitch.
            dict(type="RandomViewAffine", flip=0, scale=(0.85, 1.2), shift=0.05),
            dict(type="ResampleViews"),
            dict(type="RandomViewColor"),
            dict(type="PackViews"),
        ],
    ),
)
test_dataloader = dict(dataset=gsr)
tracking = dict(type="TrackingMetric", regions="penalty_areas", tracker=dict(noise=0.3, speed=4, agility=2))
test_evaluator = [
    dict(type="GroundMetric"),
    tracking,
    dict(**tracking, radius=2.405, prefix="track@2.4m", result_dir=""),
]
auto_scale_lr = dict(base_batch_size=4)
