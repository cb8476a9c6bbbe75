# Kim et al.'s protocol on frontal CMU-PIE under 21 flashes, with the paper's settings as trial 0.
# Add data.path=PATH.
name: pie-kim
data: {size: [64, 64]}
protocol: {gallery: 10}
camera: {scale: 4, psf_sigma: 1.5}
method: {name: kim, lambda: 0.05, omega: 0.7, beta: 0.3}
recognizer: {name: fisherfaces}
search: {trials: 100}
