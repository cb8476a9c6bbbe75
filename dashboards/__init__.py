"""What a study found, for the eye: MLflow's saved views and the HTML report."""
