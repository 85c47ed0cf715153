_base_ = "mvdetr_wildtrack.py"

model = dict(attention=dict(_delete_=True, type="HAMNeck", gate="released"))
