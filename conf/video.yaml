# Real clips, aligned by a table of eye and mouth positions. Give data.path (the table).
name: video
data: {size: [40, 40]}
protocol: {gallery: 1}  # runs of camera.frames: the first frame of one is enrolled, the others are probes
camera: {scale: 4, psf_sigma: 1, psf_size: 5, noise: 2, frames: 16, motion: estimated}
method: {name: gunturk}
recognizer: {name: eigenfaces}
