"""The database: models, transactions and migrations."""
