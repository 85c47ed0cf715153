# Table 5: the channel gate alone.
_base_ = "../mvdet_ham_wildtrack.py"

model = dict(attention=dict(with_spatial_gate=False))
