_base_ = "mvdetr_multiviewx.py"

model = dict(attention=dict(_delete_=True, type="HAMNeck", gate="released"))
