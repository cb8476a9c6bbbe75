# The embedded ORL faces at 8×8: Kim's method, Gunturk's and the Gaussian posterior compete.
# At 16×16 bicubic interpolation already ties with high resolution on these faces.
name: orl
data: {size: [64, 64]}
protocol: {gallery: 4}
camera: {scale: 8, psf_sigma: 2.5, noise: 4}
method: {name: kim}
recognizer: {name: fisherfaces}
search:
  trials: 60
  space:
    method.name: [kim, gunturk, posterior]
    recognizer: default
