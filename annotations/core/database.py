"""Creating the site's database, and bringing it up to date."""

from django.conf import settings
from django.core.management import call_command
from django.core.management.sql import emit_post_migrate_signal
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock


def prepare_site() -> None:
    """Create the database or bring it up to date."""
    with FileLock(settings.ORCHIVE_HOME / "migrate.lock"):
        executor = MigrationExecutor(connection)
        if not connection.introspection.table_names():
            create_tables(executor)
        elif executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("createcachetable", verbosity=0)
            call_command("migrate", verbosity=0)


def create_tables(executor: MigrationExecutor) -> None:
    """Give an empty database the tables that the migrations end with, in one transaction and in a tenth of the time.

    A migration that makes something which no model describes, such as a trigger, sets `also_on_new_databases = True`
    and is then run as well. tests/site/test_new_database.py holds the result to that of running them all.
    """
    loader = executor.loader
    migrations = [each for each, _ in executor.migration_plan(loader.graph.leaf_nodes(), clean_start=True)]
    state = loader.project_state()
    with connection.schema_editor() as editor:
        for model in (*state.apps.get_models(), executor.recorder.Migration):
            editor.create_model(model)  # type: ignore[arg-type]
        for migration in migrations:
            for operation in migration.operations if getattr(migration, "also_on_new_databases", False) else ():
                operation.database_forwards(migration.app_label, editor, state, state)
        applied = executor.recorder.Migration
        applied.objects.bulk_create(applied(app=each.app_label, name=each.name) for each in migrations)
        call_command("createcachetable", verbosity=0)
        emit_post_migrate_signal(0, False, connection.alias, apps=state.apps, plan=[])
