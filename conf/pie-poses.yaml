# CMU-PIE from five cameras, under all lights and expressions, 32×32 to 8×8. Give data.path.
name: pie-poses
data: {size: [32, 32]}
protocol: {gallery: 10}
camera: {scale: 4, psf_sigma: 1.5}
method: {name: posterior}
recognizer: {name: fisherfaces}
search: {trials: 30}
