# Add this to a config's bases: _base_ = ["booster_shot_fast_terrace", "_base_/validation.py"]
# A config's bases can share no key, so `validation` sets the rest: see docs/running.md.
validation = dict(held_out=0.1, save_best="bev/MODA", rule="greater")
val_dataloader = dict(batch_size=1, num_workers=8, sampler=dict(type="DefaultSampler", shuffle=False))
val_cfg = dict(type="ValidationLoop")
val_evaluator = dict(type="GroundMetric")
