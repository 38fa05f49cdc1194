"""Rubrics, marks, releases, the graded run, and the history of which version played."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"

_FLAGS = [
    ("competitions", "keep_playing"),
    ("competitions", "planned_final_begun"),
    ("competitions", "final_unfinished"),
    ("runs", "graded"),
]


def _of_a_student(table: str) -> list[sa.ForeignKeyConstraint]:
    return [
        sa.ForeignKeyConstraint(["competition_id"], ["competitions.id"], name=f"fk_{table}_competition_id"),
        sa.ForeignKeyConstraint(["person_id"], ["people.id"], name=f"fk_{table}_person_id", ondelete="CASCADE"),
    ]


def _add_grades() -> None:
    op.create_table(
        "marks",
        sa.Column("competition_id", sa.Integer(), nullable=False),
        sa.Column("person_id", sa.Integer(), nullable=False),
        sa.Column("part", sa.Text(), nullable=False),
        sa.Column("points", sa.Double(), nullable=False),
        sa.Column("comment", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("competition_id", "person_id", "part", name="pk_marks"),
        *_of_a_student("marks"),
    )
    op.create_table(
        "released_rows",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("competition_id", sa.Integer(), nullable=False),
        sa.Column("person_id", sa.Integer(), nullable=False),
        sa.Column("released_by", sa.Text(), nullable=False),
        sa.Column("released_at", sa.DateTime(), nullable=False),
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("out_of", sa.Double(), nullable=False),
        sa.Column("assessment", sa.JSON(none_as_null=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_released_rows"),
        *_of_a_student("released_rows"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_released_rows_competition_id_person_id", "released_rows", ["competition_id", "person_id"])


def _add_choices() -> None:
    """Earlier releases took a version only while its window was open, or from staff, so all of them count."""
    op.create_table(
        "choices",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("submission_id", sa.Integer(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("for_grade", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_choices"),
        sa.ForeignKeyConstraint(
            ["submission_id"], ["submissions.id"], name="fk_choices_submission_id", ondelete="CASCADE"
        ),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_choices_submission_id", "choices", ["submission_id"])
    op.execute(
        "INSERT INTO choices (submission_id, at, for_grade) "
        "SELECT id, chosen_at, true FROM submissions ORDER BY chosen_at, id"
    )
    op.drop_column("submissions", "chosen_at")


def _find_graded_runs() -> None:
    """The frozen run, so that its export stays as it was. Otherwise the newest final, or its newest rerun."""
    connection, graded, finals, frozen = op.get_bind(), {}, {}, {}
    original: dict[int, int] = {}
    runs = "SELECT id, competition_id, rerun_of, final, frozen, status FROM runs WHERE NOT unranked ORDER BY id"
    for run in connection.execute(sa.text(runs)).all():
        original[run.id] = original.get(run.rerun_of, run.id)
        if run.status == "finished":
            if run.final:
                finals[run.competition_id] = original[run.id]
            if finals.get(run.competition_id) == original[run.id]:
                graded[run.competition_id] = run.id
            if run.frozen:
                frozen[run.competition_id] = run.id
    for run_id in (graded | frozen).values():
        connection.execute(sa.text("UPDATE runs SET graded = true WHERE id = :id"), {"id": run_id})


def upgrade() -> None:
    for table, column in _FLAGS:
        op.add_column(table, sa.Column(column, sa.Boolean(), server_default=sa.false(), nullable=False))
    op.add_column("competitions", sa.Column("release", sa.Text(), server_default="manual", nullable=False))
    op.add_column("competitions", sa.Column("rubric", sa.JSON(none_as_null=True), nullable=True))
    one = sa.text("graded")
    op.create_index(
        "ix_runs_one_graded", "runs", ["competition_id"], unique=True, sqlite_where=one, postgresql_where=one
    )
    _find_graded_runs()
    _add_choices()
    _add_grades()
