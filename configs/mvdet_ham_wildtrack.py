_base_ = "mvdet_wildtrack.py"

model = dict(attention=dict(type="HAMNeck", gate="released"))
