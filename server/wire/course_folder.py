"""What applying a course's folder does."""

from pydantic import Field

from server.wire.reply import Reply
from server.wire.steps import Effect


class CourseApplied(Reply):
    applied: bool = Field(description="False for a dry run.")
    changes: dict[str, list[str]] = Field(description="By lab, for those that differ from the server.")
    not_in_file: list[str] = Field(description="The server's other competitions, which stay as they are.")
    touched: list[Effect]
    notes: list[str]
