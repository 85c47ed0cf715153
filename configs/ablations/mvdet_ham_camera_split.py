# Table 6: trains on one half of the ground with three cameras, and tests on the other with the rest.
_base_ = "../mvdet_ham_multiviewx.py"

model = dict(encoder=dict(num_views=3))
train_dataloader = dict(dataset=dict(half=0))
test_dataloader = dict(dataset=dict(half=1))
