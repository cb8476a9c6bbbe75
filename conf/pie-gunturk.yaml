# Gunturk et al.'s recognition experiment on CMU-PIE camera 27. Give data.path.
name: pie-gunturk
protocol:
  gallery: [2]  # the neutral face
  probes: [-3, -2, -1]  # talking
camera: {scale: 4, psf_sigma: 1, psf_size: 5, noise: 2, frames: 16, jitter: 2}
method: {name: gunturk}
recognizer: {name: eigenfaces, dimension: 40}
