_base_ = "mvdetr_terrace.py"

model = dict(attention=dict(_delete_=True, type="HAMNeck", gate="released"))
