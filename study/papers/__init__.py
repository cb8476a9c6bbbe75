"""The two papers' experiments, regenerated: their figures, and their claims beside our measurements."""
