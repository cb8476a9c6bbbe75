"""Optuna: proposing trials, and keeping the finished ones."""
