"""MLflow: logging runs, reading them back, and serving the UI."""
