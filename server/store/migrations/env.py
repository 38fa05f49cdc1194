"""Alembic's entry point. `Database.migrate` hands it a connection that is already in a transaction."""

from alembic import context

from server.store.models import Base

context.configure(connection=context.config.attributes["connection"], target_metadata=Base.metadata)
context.run_migrations()
