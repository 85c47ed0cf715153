# The fast design, trained on the footage of one fixed camera.
_base_ = ["bev_crowd_locator_fast.py", "loaders.py"]

train_dataloader = dict(
    batch_size=2,
    dataset=dict(
        pipeline=[
            dict(type="LoadViews"),
            dict(type="RandomEmptySite", prob=0.1),  # only where a scene has unlabelled ground
            dict(type="RandomViewAffine", flip=0.5, scale=(0.7, 1.5), shift=0.15),
            dict(type="ResampleViews"),
            dict(type="RandomViewColor"),
            dict(type="PackViews"),
        ]
    ),
)
auto_scale_lr = dict(base_batch_size=2)
