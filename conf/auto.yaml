# The whole pipeline, for any faces and camera. Give data.path, and describe your camera.
# docs/search.md says how the starts were chosen.
name: auto
method: {name: bicubic}  # only makes the pictures of trials that recognise from the camera's frames
recognizer: {name: conditional, train_on: camera, normalization: unit, gamma: 0.5}
search:
  trials: 100
  minimum: 4
  ablate: true
  space:
    method.name: [bicubic, posterior, kim, gunturk]
    recognizer.name: [conditional, gaussian, fisherfaces, eigenfaces]
    recognizer.train_on: [camera, method, high_res]
    recognizer.normalization: [unit, none, log, standard, equalize, self_quotient, tan_triggs]
    recognizer.gamma: {low: 0.2, high: 1, step: 0.1}
    recognizer.conditional.psf_sigma: {low: 0.5, high: 3, step: 0.1}
    recognizer.eigenfaces.metric: [l2, cosine]
    recognizer.fisherfaces.metric: [l2, cosine]
  starts:
    - recognizer: {name: conditional, gamma: 0.7, shrinkage: 0.02, spread: 0.1, mirror: 0.2, neighbors: 30}
    - recognizer: {name: conditional, normalization: log, gamma: 0.7, shrinkage: 0.02, spread: 0.1, mirror: 0.2}
    - recognizer:
        {name: conditional, normalization: none, gamma: 0.7, pooling: 0.6, shrinkage: 0.02, spread: 0.002, neighbors: 30}
    - recognizer: {name: conditional, normalization: none, pooling: 3, shrinkage: 0.1, spread: 0.003, neighbors: 150}
    - recognizer:
        {name: conditional, normalization: none, gamma: 0.7, pooling: 5, shrinkage: 0.03, spread: 0.006, mirror: 1}
    - {method.name: posterior, recognizer.train_on: method}  # several frames
    - method.name: posterior
      recognizer: {name: conditional, train_on: high_res, normalization: none, shrinkage: 0.1}
    - {method.name: kim, recognizer.train_on: method}
    - {method.name: gunturk, recognizer.train_on: method}
    - recognizer: {name: gaussian, train_on: camera, normalization: unit, gamma: 0.5, shrinkage: 0.01}
    - recognizer: {name: fisherfaces, train_on: camera, normalization: unit, gamma: 0.5, metric: cosine}
    - recognizer: {name: eigenfaces, train_on: camera, normalization: tan_triggs, gamma: 1, metric: cosine}
