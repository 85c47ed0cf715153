# Each row of the tables in the two papers. A metric that starts with "Paper" is the paper's figure, and the others are ours.
# docs/model_zoo.md and docs/results.md give the method of the Terrace rows. `Options` go to --cfg-options.
Models:
  - Name: mvdet_wildtrack
    Config: configs/mvdet_wildtrack.py
    Results: [{Task: Multiview Detection, Dataset: Wildtrack, Metrics: {Paper MODA: 88.2}}]
  - Name: mvdet_multiviewx
    Config: configs/mvdet_multiviewx.py
    Results: [{Task: Multiview Detection, Dataset: MultiviewX, Metrics: {Paper MODA: 83.9}}]
  - Name: mvdet_terrace
    Config: configs/mvdet_terrace.py
    Options: {train_cfg.max_epochs: 10, randomness.seed: 0}
    Results: [{Task: Multiview Detection, Dataset: Terrace, Metrics: {MODA: 85.2}}]
  - Name: mvdet_ham_wildtrack
    Config: configs/mvdet_ham_wildtrack.py
    Results: [{Task: Multiview Detection, Dataset: Wildtrack, Metrics: {Paper MODA: 89.4}}]
  - Name: mvdet_ham_multiviewx
    Config: configs/mvdet_ham_multiviewx.py
    Results: [{Task: Multiview Detection, Dataset: MultiviewX, Metrics: {Paper MODA: 86.9}}]
  - Name: mvdet_ham_terrace
    Config: configs/mvdet_ham_terrace.py
    Options: {train_cfg.max_epochs: 10, randomness.seed: 0}
    Results: [{Task: Multiview Detection, Dataset: Terrace, Metrics: {MODA: 84.5}}]
  - Name: shot_wildtrack
    Config: configs/shot_wildtrack.py
    Results: [{Task: Multiview Detection, Dataset: Wildtrack, Metrics: {Paper MODA: 90.2}}]
  - Name: shot_multiviewx
    Config: configs/shot_multiviewx.py
    Results: [{Task: Multiview Detection, Dataset: MultiviewX, Metrics: {Paper MODA: 88.3}}]
  - Name: shot_terrace
    Config: configs/shot_terrace.py
    Options: {train_cfg.max_epochs: 10, randomness.seed: 0}
    Results: [{Task: Multiview Detection, Dataset: Terrace, Metrics: {MODA: 89.6}}]
  - Name: shot_ham_wildtrack
    Config: configs/shot_ham_wildtrack.py
    Results: [{Task: Multiview Detection, Dataset: Wildtrack, Metrics: {Paper MODA: 90.5}}]
  - Name: shot_ham_multiviewx
    Config: configs/shot_ham_multiviewx.py
    Results: [{Task: Multiview Detection, Dataset: MultiviewX, Metrics: {Paper MODA: 90.6}}]
  - Name: shot_ham_terrace
    Config: configs/shot_ham_terrace.py
    Options: {train_cfg.max_epochs: 10, randomness.seed: 0}
    Results: [{Task: Multiview Detection, Dataset: Terrace, Metrics: {MODA: 87.6}}]
  - Name: mvdetr_wildtrack
    Config: configs/mvdetr_wildtrack.py
    Results: [{Task: Multiview Detection, Dataset: Wildtrack, Metrics: {Paper MODA: 91.5}}]
  - Name: mvdetr_multiviewx
    Config: configs/mvdetr_multiviewx.py
    Results: [{Task: Multiview Detection, Dataset: MultiviewX, Metrics: {Paper MODA: 93.7}}]
  - Name: mvdetr_terrace
    Config: configs/mvdetr_terrace.py
    Options: {train_cfg.max_epochs: 10, randomness.seed: 0}
    Results: [{Task: Multiview Detection, Dataset: Terrace, Metrics: {MODA: 95.9}}]
  - Name: mvdetr_ham_wildtrack
    Config: configs/mvdetr_ham_wildtrack.py
    Results: [{Task: Multiview Detection, Dataset: Wildtrack, Metrics: {Paper MODA: 92.4}}]
  - Name: mvdetr_ham_multiviewx
    Config: configs/mvdetr_ham_multiviewx.py
    Results: [{Task: Multiview Detection, Dataset: MultiviewX, Metrics: {Paper MODA: 94.2}}]
  - Name: mvdetr_ham_terrace
    Config: configs/mvdetr_ham_terrace.py
    Options: {train_cfg.max_epochs: 10, randomness.seed: 0}
    Results: [{Task: Multiview Detection, Dataset: Terrace, Metrics: {MODA: 96.0}}]
  - Name: booster_shot_tr_wildtrack
    Config: configs/booster_shot_tr_wildtrack.py
    Results: [{Task: Multiview Detection, Dataset: Wildtrack, Metrics: {Paper MODA: 92.0}}]
  - Name: booster_shot_tr_multiviewx
    Config: configs/booster_shot_tr_multiviewx.py
    Results: [{Task: Multiview Detection, Dataset: MultiviewX, Metrics: {Paper MODA: 94.1}}]
  - Name: booster_shot_tr_terrace
    Config: configs/booster_shot_tr_terrace.py
    Options: {train_cfg.max_epochs: 10, randomness.seed: 0}
    Results: [{Task: Multiview Detection, Dataset: Terrace, Metrics: {MODA: 96.2}}]
  - Name: booster_shot_wildtrack
    Config: configs/booster_shot_wildtrack.py
    Results: [{Task: Multiview Detection, Dataset: Wildtrack, Metrics: {Paper MODA: 92.9}}]
  - Name: booster_shot_multiviewx
    Config: configs/booster_shot_multiviewx.py
    Results: [{Task: Multiview Detection, Dataset: MultiviewX, Metrics: {Paper MODA: 94.2}}]
  - Name: booster_shot_terrace, ten epochs
    Config: configs/booster_shot_terrace.py
    Options: {train_cfg.max_epochs: 10, randomness.seed: 0}
    Results: [{Task: Multiview Detection, Dataset: Terrace, Metrics: {MODA: 95.5}}]
  - Name: booster_shot_terrace
    Config: configs/booster_shot_terrace.py
    Results: [{Task: Multiview Detection, Dataset: Terrace, Metrics: {MODA: 96.1, MODP: 69.6}}]
  - Name: Table 3, SHOT, 5 planes
    Config: configs/shot_multiviewx.py
    Results: [{Task: Multiview Detection, Dataset: MultiviewX, Metrics: {Paper MODA: 88.3}}]
  - Name: Table 3, 2 planes
    Config: configs/ablations/shot_ham_planes.py
    Options: {model.view_transformer.heights: [0.0, 0.1]}
    Results: [{Task: Multiview Detection, Dataset: MultiviewX, Metrics: {Paper MODA: 89.4}}]
  - Name: Table 3, 4 planes
    Config: configs/shot_ham_multiviewx.py
    Results: [{Task: Multiview Detection, Dataset: MultiviewX, Metrics: {Paper MODA: 90.6}}]
  - Name: Table 3, 6 planes
    Config: configs/ablations/shot_ham_planes.py
    Results: [{Task: Multiview Detection, Dataset: MultiviewX, Metrics: {Paper MODA: 91.4}}]
  - Name: Table 3, 8 planes
    Config: configs/ablations/shot_ham_planes.py
    Options: {model.view_transformer.heights: [0.0, 0.1, 0.3, 0.6, 1.0, 1.5, 2.1, 2.8]}
    Results: [{Task: Multiview Detection, Dataset: MultiviewX, Metrics: {Paper MODA: 91.4}}]
  - Name: Table 4, K = 4
    Config: configs/ablations/shot_ham_top_k.py
    Options: {model.attention.top_k: 4}
    Results: [{Task: Multiview Detection, Dataset: MultiviewX, Metrics: {Paper MODA: 90.6}}]
  - Name: Table 4, K = 8
    Config: configs/ablations/shot_ham_top_k.py
    Options: {model.attention.top_k: 8}
    Results: [{Task: Multiview Detection, Dataset: MultiviewX, Metrics: {Paper MODA: 90.4}}]
  - Name: Table 4, K = 16
    Config: configs/ablations/shot_ham_top_k.py
    Results: [{Task: Multiview Detection, Dataset: MultiviewX, Metrics: {Paper MODA: 91.8}}]
  - Name: Table 4, K = 32
    Config: configs/ablations/shot_ham_top_k.py
    Options: {model.attention.top_k: 32}
    Results: [{Task: Multiview Detection, Dataset: MultiviewX, Metrics: {Paper MODA: 90.6}}]
  - Name: Table 4, K = 64
    Config: configs/ablations/shot_ham_top_k.py
    Options: {model.attention.top_k: 64}
    Results: [{Task: Multiview Detection, Dataset: MultiviewX, Metrics: {Paper MODA: 90.2}}]
  - Name: Table 4, K = 128
    Config: configs/ablations/shot_ham_top_k.py
    Options: {model.attention.top_k: 128}
    Results: [{Task: Multiview Detection, Dataset: MultiviewX, Metrics: {Paper MODA: 89.2}}]
  - Name: Table 5, MVDet
    Config: configs/mvdet_wildtrack.py
    Results: [{Task: Multiview Detection, Dataset: Wildtrack, Metrics: {Paper MODA: 88.2}}]
  - Name: Table 5, Channel gate
    Config: configs/ablations/mvdet_channel_gate.py
    Results: [{Task: Multiview Detection, Dataset: Wildtrack, Metrics: {Paper MODA: 88.8}}]
  - Name: Table 5, Spatial gate
    Config: configs/ablations/mvdet_spatial_gate.py
    Results: [{Task: Multiview Detection, Dataset: Wildtrack, Metrics: {Paper MODA: 88.6}}]
  - Name: Table 5, Both
    Config: configs/mvdet_ham_wildtrack.py
    Results: [{Task: Multiview Detection, Dataset: Wildtrack, Metrics: {Paper MODA: 89.4}}]
  - Name: Table 6, MVDet
    Config: configs/ablations/mvdet_camera_split.py
    Results: [{Task: Multiview Detection, Dataset: MultiviewX, Metrics: {Paper MODA: 33.0}}]
  - Name: Table 6, MVDet + HAM
    Config: configs/ablations/mvdet_ham_camera_split.py
    Results: [{Task: Multiview Detection, Dataset: MultiviewX, Metrics: {Paper MODA: 60.4}}]
  - Name: Table 6, SHOT
    Config: configs/ablations/shot_camera_split.py
    Results: [{Task: Multiview Detection, Dataset: MultiviewX, Metrics: {Paper MODA: 49.1}}]
  - Name: Table 6, SHOT + HAM
    Config: configs/ablations/shot_ham_camera_split.py
    Results: [{Task: Multiview Detection, Dataset: MultiviewX, Metrics: {Paper MODA: 63.8}}]
  - Name: Table 7, No attention
    Config: configs/ablations/booster_shot_no_attention.py
    Results: [{Task: Multiview Detection, Dataset: MultiviewX, Metrics: {Paper MODA: 92.9}}]
  - Name: Table 7, CBAM
    Config: projects/cbam/booster_shot_cbam_multiviewx.py
    Results: [{Task: Multiview Detection, Dataset: MultiviewX, Metrics: {Paper MODA: 93.0}}]
  - Name: Table 7, CCG
    Config: projects/cbam/booster_shot_ccg_multiviewx.py
    Results: [{Task: Multiview Detection, Dataset: MultiviewX, Metrics: {Paper MODA: 93.1}}]
  - Name: Table 7, HAM
    Config: configs/booster_shot_multiviewx.py
    Results: [{Task: Multiview Detection, Dataset: MultiviewX, Metrics: {Paper MODA: 94.5}}]
  - Name: Table 8, 0.1 m apart
    Config: configs/booster_shot_multiviewx.py
    Results: [{Task: Multiview Detection, Dataset: MultiviewX, Metrics: {Paper MODA: 94.1}}]
  - Name: Table 8, 0.2 m apart
    Config: configs/ablations/booster_shot_spacing.py
    Options: {model.view_transformer.heights: [0.0, 0.2, 0.4, 0.6]}
    Results: [{Task: Multiview Detection, Dataset: MultiviewX, Metrics: {Paper MODA: 94.4}}]
  - Name: Table 8, 0.4 m apart
    Config: configs/ablations/booster_shot_spacing.py
    Options: {model.view_transformer.heights: [0.0, 0.4, 0.8, 1.2]}
    Results: [{Task: Multiview Detection, Dataset: MultiviewX, Metrics: {Paper MODA: 94.4}}]
  - Name: Table 8, 0.6 m apart
    Config: configs/ablations/booster_shot_spacing.py
    Results: [{Task: Multiview Detection, Dataset: MultiviewX, Metrics: {Paper MODA: 94.4}}]
  - Name: Table 8, MVDeTr
    Config: configs/mvdetr_multiviewx.py
    Results: [{Task: Multiview Detection, Dataset: MultiviewX, Metrics: {Paper MODA: 93.7}}]
  - Name: Table 9, No per-view loss
    Config: configs/ablations/booster_shot_tr_no_view_loss.py
    Results: [{Task: Multiview Detection, Dataset: MultiviewX, Metrics: {Paper MODA: 93.8}}]
  - Name: Table 9, Feet
    Config: configs/booster_shot_tr_multiviewx.py
    Results: [{Task: Multiview Detection, Dataset: MultiviewX, Metrics: {Paper MODA: 94.1}}]
  - Name: Table 9, Heads and feet
    Config: configs/ablations/booster_shot_tr_head_and_foot.py
    Results: [{Task: Multiview Detection, Dataset: MultiviewX, Metrics: {Paper MODA: 94.8}}]
  - Name: bev_crowd_locator_cityuhk
    Config: configs/bev_crowd_locator_cityuhk.py
    Results: [{Task: Crowd Localization, Dataset: CityUHK-X-BEV, Metrics: {Paper Chamfer Distance: 0.57, Paper Risk IoU: 83.64, Paper Global Risk MSE: 0.000205}}]
  - Name: bev_crowd_locator_soccernet
    Config: configs/bev_crowd_locator_soccernet.py
    Results: [{Task: Multiple Object Tracking, Dataset: SoccerNet, Metrics: {Paper BEV MOTA: 80.6, Paper Image MOTA: 85.24, Paper Goal Area MOTA: 51.6}}]
  - Name: BEVCrowdLocator Table 3, Neither part
    Config: configs/ablations/bev_crowd_locator_plain.py
    Results: [{Task: Crowd Localization, Dataset: CityUHK-X-BEV, Metrics: {Paper Chamfer Distance: 0.62, Paper Risk IoU: 79.31, Paper Global Risk MSE: 0.000256}}]
  - Name: BEVCrowdLocator Table 3, Suppression
    Config: configs/ablations/bev_crowd_locator_no_bev.py
    Results: [{Task: Crowd Localization, Dataset: CityUHK-X-BEV, Metrics: {Paper Chamfer Distance: 0.62, Paper Risk IoU: 80.29, Paper Global Risk MSE: 0.000248}}]
  - Name: BEVCrowdLocator Table 3, BEV branch
    Config: configs/ablations/bev_crowd_locator_no_suppression.py
    Results: [{Task: Crowd Localization, Dataset: CityUHK-X-BEV, Metrics: {Paper Chamfer Distance: 0.58, Paper Risk IoU: 82.3, Paper Global Risk MSE: 0.000225}}]
  - Name: BEVCrowdLocator Table 4, Head@IV
    Config: configs/ablations/bev_crowd_locator_heads.py
    Results: [{Task: Crowd Localization, Dataset: CityUHK-X-BEV, Metrics: {Paper Chamfer Distance: 1.49, Paper Risk IoU: 54.34, Paper Global Risk MSE: 0.000613}}]
  - Name: BEVCrowdLocator Table 4, Feet@BEV
    Config: configs/ablations/bev_crowd_locator_bev_output.py
    Results: [{Task: Crowd Localization, Dataset: CityUHK-X-BEV, Metrics: {Paper Chamfer Distance: 1.17, Paper Risk IoU: 82.51, Paper Global Risk MSE: 0.000165}}]
  - Name: BEVCrowdLocator Table 5, Only the suppressed loss
    Config: configs/ablations/bev_crowd_locator_only_suppressed.py
    Results: [{Task: Crowd Localization, Dataset: CityUHK-X-BEV, Metrics: {Paper Chamfer Distance: 0.63, Paper Risk IoU: 80.42, Paper Global Risk MSE: 0.000225}}]
  - Name: BEVCrowdLocator Table 5, Suppression in the BEV branch
    Config: configs/ablations/bev_crowd_locator_bev_suppression.py
    Results: [{Task: Crowd Localization, Dataset: CityUHK-X-BEV, Metrics: {Paper Chamfer Distance: 0.6, Paper Risk IoU: 81.27, Paper Global Risk MSE: 0.000192}}]
  - Name: bev_crowd_locator_fast_pets
    Config: configs/bev_crowd_locator_fast_pets.py
    Results: [{Task: Crowd Localization, Dataset: PETS09-S2L1, Metrics: {MODA: 93.3, MOTA: 93.9, IDF1: 96.9}}]
