"""An MLflow plugin that lets a SQLite store's artifacts move with it.

MLflow records a local artifact folder by its absolute path. `mlflow-artifacts:/` locations are
relative, but only a server resolves them. This resolves them for a SQLite client too, to the folder
`artifacts` beside the database: the one that `mlflow ui --artifacts-destination` is given.
"""

from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse


def database_of(tracking_uri: str | None) -> Path | None:
    if not (tracking_uri and tracking_uri.startswith("sqlite:///")):
        return None
    return Path(unquote(tracking_uri.removeprefix("sqlite:///").partition("?")[0])).absolute()


def repository(artifact_uri: str, tracking_uri: str | None = None, registry_uri: str | None = None) -> Any:
    from mlflow import get_tracking_uri
    from mlflow.store.artifact.local_artifact_repo import LocalArtifactRepository
    from mlflow.store.artifact.mlflow_artifacts_repo import MlflowArtifactsRepository
    from mlflow.utils.uri import validate_path_is_safe

    location = urlparse(artifact_uri)
    if location.netloc or not (database := database_of(tracking_uri or get_tracking_uri())):
        return MlflowArtifactsRepository(artifact_uri, tracking_uri, registry_uri)
    folder = database.parent / "artifacts" / validate_path_is_safe(location.path.lstrip("/"))
    return LocalArtifactRepository(folder.as_uri())
