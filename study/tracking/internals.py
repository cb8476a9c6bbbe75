"""Every use of an MLflow name that is not public. pyproject.toml caps MLflow at the versions tried."""

from typing import Any


def artifact_repository(artifact_uri: str, tracking_uri: str) -> Any:
    """The client would fetch the run once more, and then keep the repository and its password for good."""
    from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

    return get_artifact_repository(artifact_uri, tracking_uri)


def close_connections(uri: str) -> None:
    """MLflow keeps a database's connections by its URI, also once another file has taken that path."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    if engine := SqlAlchemyStore._engine_map.get(uri):
        engine.dispose()


def purge_run(client: Any, run_id: str) -> None:
    """Remove it from a local database for good, as `mlflow gc` does."""
    client._tracking_client.store._hard_delete_run(run_id)


def purge_experiment(client: Any, number: str) -> None:
    """The same for a deleted experiment, with its runs."""
    client._tracking_client.store._hard_delete_experiment(number)


def schema_revisions() -> list[str]:
    """The revisions of the database's schema that this MLflow knows, latest first."""
    from alembic.script import ScriptDirectory
    from mlflow.store.db.utils import _get_alembic_config

    return [one.revision for one in ScriptDirectory.from_config(_get_alembic_config("")).walk_revisions()]


def migrate(uri: str) -> None:
    """What `mlflow db upgrade` does, without a second interpreter or a connection left open."""
    import sqlalchemy
    from mlflow.store.db.utils import _upgrade_db

    _upgrade_db(sqlalchemy.create_engine(uri, poolclass=sqlalchemy.NullPool))
