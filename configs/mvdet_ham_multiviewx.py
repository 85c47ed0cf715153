_base_ = "mvdet_multiviewx.py"

model = dict(attention=dict(type="HAMNeck", gate="released"))
