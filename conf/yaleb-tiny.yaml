# Jiang et al.'s protocol on Extended Yale B, 32×28 to 8×7. Give data.path (ExtYaleB_Originalfaces.mat).
# docs/recognizers.md says how the recogniser's settings were chosen.
name: yaleb-tiny
data: {shape: [32, 28]}
protocol:
  gallery: 32
  repeats: 10
  folds: 8  # a sweep cross-validates inside the first split's gallery
camera: {scale: 4, psf_sigma: 0, sensor: bicubic}
method: {name: posterior}  # makes the pictures only: recognition is from the camera's frames
recognizer:
  name: gaussian
  train_on: camera
  dimension: 56
  normalization: unit
  gamma: 0.4
  pooling: 4
  shrinkage: 0.01
  neighbors: 30
search:
  trials: 30
  space:
    recognizer.gamma: {low: 0.3, high: 1, step: 0.1}
    recognizer.pooling: {low: 1, high: 16, log: true}
    recognizer.shrinkage: {low: 0.001, high: 0.1, log: true}
    recognizer.neighbors: {low: 5, high: 200, log: true}
