"""The page that `fsr ui` opens on: every study as it stands, and links into MLflow."""
