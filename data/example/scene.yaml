# Six seconds of a rendered site. docs/scene.md explains every key.
version: 1
ground: {x: [0, 8], y: [0, 6]}  # the watched area, in metres
labels: people.csv
cameras:
  - {name: C1, source: C1.mp4, calibration: C1.yml}
  - {name: C2, source: C2.mp4, calibration: C2.yml}
  - {name: C3, source: C3.mp4, points: C3.csv}
zones:
  entrance: [[0, 0], [3, 0], [3, 3], [0, 3]]
  counter: [[5, 2], [8, 2], [8, 6], [5, 6]]
