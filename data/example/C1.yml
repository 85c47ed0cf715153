%YAML 1.2
---
image_width: 320
image_height: 180
camera_matrix: !!opencv-matrix
   rows: 3
   cols: 3
   dt: d
   data: [ 270.52514611134194, 0., 159.5, 0., 270.52514611134194, 89.5,
       0., 0., 1. ]
distortion_coefficients: !!opencv-matrix
   rows: 1
   cols: 8
   dt: d
   data: [ 0., 0., 0., 0., 0., 0., 0., 0. ]
rvec: !!opencv-matrix
   rows: 3
   cols: 1
   dt: d
   data: [ 1.0124872321336145, 2.0710018074295795, -1.331244574840641 ]
tvec: !!opencv-matrix
   rows: 3
   cols: 1
   dt: d
   data: [ 0.83667552982851923, -1.7066762503059214, 14.040144072232424 ]
