# Frontal CMU-PIE, 21 flashes a person: one is enrolled and the other 20 are the probes. Give data.path.
name: pie-lights
data: {size: [64, 64]}
protocol: {gallery: [10]}
camera: {scale: 4, psf_sigma: 1.5}
method: {name: posterior}
recognizer: {name: eigenfaces, normalization: tan_triggs}
search: {trials: 30}
