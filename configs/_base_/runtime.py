custom_imports = dict(imports=["bev_plugins.parts"])
default_scope = "mmdet"
runner_type = "mmdet.BEVRunner"  # it is built before the default scope is set

default_hooks = dict(
    logger=dict(type="LoggerHook", interval=50),
    checkpoint=dict(type="CheckpointHook", interval=1, max_keep_ckpts=2),
    steady=dict(type="SteadyTrainingHook"),
    threshold=dict(type="ScoreThresholdHook"),
    outputs=dict(type="OutputFilesHook"),
    stock_runner=dict(type="StockRunnerHook"),
    visualization=dict(type="DrawResultsHook"),
)
env_cfg = dict(
    cudnn_benchmark=False,
    mp_cfg=dict(mp_start_method="fork", opencv_num_threads=0),
    dist_cfg=dict(backend="nccl"),  # gloo where there is no GPU
)
visualizer = dict(
    type="Visualizer", vis_backends=[dict(type="LocalVisBackend"), dict(type="TensorboardVisBackend")]
)
log_processor = dict(type="LogProcessor", window_size=50)
randomness = dict(seed=2021)
load_from = None
resume = False
