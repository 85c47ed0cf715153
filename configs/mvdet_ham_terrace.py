_base_ = "mvdet_terrace.py"

model = dict(attention=dict(type="HAMNeck", gate="released"))
