"""The tables. A change here needs a migration."""

from server.store.models.base import Base, SignInKind, now
from server.store.models.competitions import (
    Archive,
    Attachment,
    Choice,
    Competition,
    Entrant,
    Membership,
    Practice,
    PracticeGame,
    Submission,
)
from server.store.models.grades import WHOLE_GRADE, Mark, ReleasedRow
from server.store.models.lms import THE_ONE, LmsAccount, LmsColumn, LmsCourse, LmsKey, LmsPlatform, LmsScore
from server.store.models.people import Invitation, Letter, Person, RosterTeam, SignIn
from server.store.models.runs import ACTIVE, Feedback, OverallTable, PackedDeal, Participant, Run, StoredGame
from server.store.models.upkeep import Job, StaffAction

__all__ = [
    "ACTIVE",
    "THE_ONE",
    "WHOLE_GRADE",
    "Archive",
    "Attachment",
    "Base",
    "Choice",
    "Competition",
    "Entrant",
    "Feedback",
    "Invitation",
    "Job",
    "Letter",
    "LmsAccount",
    "LmsColumn",
    "LmsCourse",
    "LmsKey",
    "LmsPlatform",
    "LmsScore",
    "Mark",
    "Membership",
    "OverallTable",
    "PackedDeal",
    "Participant",
    "Person",
    "Practice",
    "PracticeGame",
    "ReleasedRow",
    "RosterTeam",
    "Run",
    "SignIn",
    "SignInKind",
    "StaffAction",
    "StoredGame",
    "Submission",
    "now",
]
