"""Scoring one configuration: plain functions, joined into a graph that any executor can run."""
