# Table 5: the spatial gate alone.
_base_ = "../mvdet_ham_wildtrack.py"

model = dict(attention=dict(with_channel_gate=False))
