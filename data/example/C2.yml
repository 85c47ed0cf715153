%YAML 1.2
---
image_width: 320
image_height: 180
camera_matrix: !!opencv-matrix
   rows: 3
   cols: 3
   dt: d
   data: [ 235.54663802066534, 0., 159.5, 0., 235.54663802066534, 89.5,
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
   data: [ 1.3286852931701911, -1.7972325649976735, 1.1222302171032934 ]
tvec: !!opencv-matrix
   rows: 3
   cols: 1
   dt: d
   data: [ 2.6824157225694476, 2.0241436934790507, 5.5683131117671527 ]
