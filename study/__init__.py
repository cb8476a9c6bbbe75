"""Hyperparameter studies for low-resolution face recognition."""
