"""Faces held as arrays: in MATLAB, numpy and HDF5 files, and in tables of pixels."""
