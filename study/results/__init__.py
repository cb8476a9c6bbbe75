"""Stored results in words and as plain values: the same for the terminal, JSON, MLflow and the report."""
