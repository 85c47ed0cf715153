# Table 4, with 16 channels for each plane. Sweep model.attention.top_k.
_base_ = "../shot_ham_multiviewx.py"

model = dict(attention=dict(top_k=16))
