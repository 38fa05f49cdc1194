"""The campus's LMS."""

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"


def _texts(*names: str) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text(), nullable=False) for name in names]


def _competition(table: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(["competition_id"], ["competitions.id"], name=f"fk_{table}_competition_id")


def _person(table: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(["person_id"], ["people.id"], name=f"fk_{table}_person_id", ondelete="CASCADE")


def upgrade() -> None:
    op.create_table(
        "lms_key",
        sa.Column("id", sa.Integer(), nullable=False, autoincrement=False),
        sa.Column("jwk", sa.JSON(none_as_null=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_lms_key"),
    )
    op.create_table(
        "lms_platform",
        sa.Column("id", sa.Integer(), nullable=False, autoincrement=False),
        *_texts("issuer", "client_id", "deployment", "auth_url", "token_url", "keys_url"),
        sa.Column("site_url", sa.Text()),
        sa.PrimaryKeyConstraint("id", name="pk_lms_platform"),
    )
    op.create_table(
        "lms_courses",
        *_texts("id", "title"),
        sa.Column("teachers", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("launched_at", sa.DateTime(), nullable=False),
        sa.Column("services", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("linked", sa.Boolean(), nullable=False),
        sa.Column("paused", sa.Boolean(), nullable=False),
        sa.Column("trouble", sa.Text()),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("retry_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_lms_courses"),
    )
    op.create_table(
        "lms_accounts",
        *_texts("id", "login", "name", "email"),
        sa.Column("person_id", sa.Integer()),
        sa.PrimaryKeyConstraint("id", name="pk_lms_accounts"),
        sa.UniqueConstraint("person_id", name="uq_lms_accounts_person_id"),
        _person("lms_accounts"),
    )
    op.create_table(
        "lms_columns",
        sa.Column("competition_id", sa.Integer(), nullable=False, autoincrement=False),
        sa.Column("url", sa.Text()),
        sa.Column("out_of", sa.Double(), nullable=False),
        sa.Column("refusal", sa.Text()),
        sa.Column("to_check", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("competition_id", name="pk_lms_columns"),
        _competition("lms_columns"),
    )
    op.create_table(
        "lms_scores",
        sa.Column("competition_id", sa.Integer(), nullable=False),
        sa.Column("person_id", sa.Integer(), nullable=False),
        sa.Column("row_id", sa.Integer(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text()),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("overwrite", sa.Boolean(), nullable=False),
        sa.Column("posted_at", sa.DateTime()),
        sa.PrimaryKeyConstraint("competition_id", "person_id", name="pk_lms_scores"),
        _competition("lms_scores"),
        _person("lms_scores"),
    )
