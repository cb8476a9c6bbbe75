# A small PyTorch network, trained on strangers: half of ORL's people, none of whom is enrolled.
#   fsr sweep examples/trained-network/study.yaml
name: trained-network
data: {size: [48, 48]}
protocol: {gallery: 3, prior: strangers}
camera: {scale: 8, psf_sigma: 3, noise: 4}
method: {name: small_network:SmallNetwork, epochs: 16}
recognizer: {name: eigenfaces}
search:
  trials: 20
  concurrency: 4
  prune: true
  space: {method: default}  # learning_rate and identity_weight
