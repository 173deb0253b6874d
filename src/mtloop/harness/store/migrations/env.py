"""Alembic runs this file to migrate the connection that the store hands it."""

from alembic import context

from mtloop.harness.store.schema import VERSION_TABLE

context.configure(
    connection=context.config.attributes["connection"], version_table=VERSION_TABLE, transactional_ddl=True
)
with context.begin_transaction():
    context.run_migrations()
