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
    recognizer.eigenfaces.metric: [l2, cosine]
    recognizer.fisherfaces.metric: [l2, cosine]
  starts:
    - recognizer: {normalization: none, pooling: 6}  # changes of pose and day
    - recognizer: {pooling: 0.5}  # hard changes of light
    - recognizer: {normalization: none, shrinkage: 0.1}  # a small gallery in even light
    - recognizer: {normalization: self_quotient, spread: 0.1}  # one gallery image, under other light
    - recognizer: {normalization: log, gamma: 1, spread: 0.3}
    - {method.name: posterior, recognizer: {train_on: method}}  # several frames
    - {method.name: posterior, recognizer: {train_on: high_res, normalization: none, shrinkage: 0.1}}
    - {method.name: kim, recognizer: {train_on: method}}
    - {method.name: gunturk, recognizer: {train_on: method}}
    - recognizer: {name: gaussian, train_on: camera, normalization: unit, gamma: 0.5, shrinkage: 0.01}
    - recognizer: {name: fisherfaces, train_on: camera, normalization: unit, gamma: 0.5, metric: cosine}
    - recognizer: {name: eigenfaces, train_on: camera, normalization: tan_triggs, gamma: 1, metric: cosine}
