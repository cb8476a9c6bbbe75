"""The mathematics of fsr, on numpy alone.

Images are float32 in [0, 1] and come in batches: faces `[n, height, width]`, sequences
`[n, frames, height, width]`.
"""
