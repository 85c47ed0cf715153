# Figure 5: noise on the training feet, in pixels. Sweep train_dataloader.dataset.pipeline.0.sigma.
_base_ = "../bev_crowd_locator_cityuhk.py"

pipeline = [dict(type="RandomFeetNoise", sigma=2.0), *_base_.train_dataloader.dataset.pipeline]
train_dataloader = dict(dataset=dict(pipeline=pipeline))
