"""Browsers' sessions, computers' tokens, and links to campus accounts."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    op.add_column("people", sa.Column("campus_issuer", sa.Text(), nullable=True))
    op.add_column("people", sa.Column("campus_subject", sa.Text(), nullable=True))
    op.create_index("ix_people_campus_account", "people", ["campus_issuer", "campus_subject"], unique=True)
    op.create_table(
        "sign_ins",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("secret_hash", sa.Text(), nullable=False),
        sa.Column("person_id", sa.Integer(), nullable=True),
        sa.Column("admin_seal", sa.Text(), nullable=True),
        sa.Column("computer_id", sa.Integer(), nullable=True),
        sa.Column("code", sa.Text(), nullable=True),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=True),
        sa.PrimaryKeyConstraint("id", name="pk_sign_ins"),
        sa.ForeignKeyConstraint(["person_id"], ["people.id"], name="fk_sign_ins_person_id", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["computer_id"], ["sign_ins.id"], name="fk_sign_ins_computer_id", ondelete="CASCADE"),
        sa.UniqueConstraint("secret_hash", name="uq_sign_ins_secret_hash"),
        sa.UniqueConstraint("code", name="uq_sign_ins_code"),
        sqlite_autoincrement=True,
    )
