"""The platform in the manner of Moodle 4.5, by its source code."""

import html
import json
from datetime import UTC, datetime

from tests.support.lms.platform import CLAIM, TEACHER, Grade, Platform, Reply


class Moodle(Platform):
    kind = "moodle"
    client_id, deployment, deployment_field = "Xk3vR9mQp2LwT7a", "3", "lti_deployment_id"
    course_id, link_id = "2", "11"
    auth_path, keys_path, token_path = "/mod/lti/auth.php", "/mod/lti/certs.php", "/mod/lti/token.php"
    roster_path = "/mod/lti/services.php/CourseSection/2/bindings/3/memberships"
    columns_path, column_suffix, query = "/mod/lti/services.php/2/lineitems", "/lineitem", "?type_id=3"
    launch_seconds = 60

    @property
    def issuer(self):
        return self.url

    def user_id(self, number):
        return str(number)

    def refusal(self, status, message):
        return Reply({"status": status, "reason": message}, status, reason=message)

    def grant(self, scopes):
        return scopes & self.scopes

    def own_claims(self, member):
        return {
            f"{CLAIM}ext": {"lms": "moodle-2"} | ({"user_username": member.login} if self.shares_names else {}),
            f"{CLAIM}lis": {"person_sourcedid": member.sis_id or ""},
            f"{CLAIM}tool_platform": {"product_family_code": "moodle", "version": "2024090300", "guid": "a"},
        }

    def own_member_fields(self, member, request):
        """Roles have short names here, and whoever can't edit the course is a learner."""
        names = {"name": html.escape(member.name, quote=False), "ext_user_username": member.login}
        return {"roles": ["Instructor" if member.roles == [TEACHER] else "Learner"]} | (
            names if self.shares_names else {}
        )

    def page(self, request, rows, size):
        start, limit = int(request.query.get("from", 0)), int(request.query.get("limit", len(rows)))
        following = f"{self.pages_url or self.services_url}{request.path}?limit={limit}&from={start + limit}"
        return rows[start : start + limit], {"Link": f'<{following}>; rel="next"'} if start + limit < len(rows) else {}

    def change_column(self, column, fields):
        """What is left out is erased, and grades are rescaled, which stamps them with the present time."""
        column.fields = fields
        for grade in column.grades.values():
            grade.points = grade.share and grade.share * fields["scoreMaximum"]
            grade.at = datetime.now(UTC).replace(microsecond=0)

    def take_score(self, column, score, at, is_student):
        """A refusal has its reason only in the status line."""
        at, grade, most = at.replace(microsecond=0), column.grades.get(score["userId"]), column.fields["scoreMaximum"]
        if not is_student or ("scoreGiven" in score and "scoreMaximum" not in score):
            raise Reply([], 400, reason=f"Incorrect score received{json.dumps(score)}")
        if grade and grade.at >= at:
            reason = f"Refusing score with an earlier timestamp for item {column.number} and user {score['userId']}"
            raise Reply([], 409, reason=reason)
        if score["userId"] in column.closed_to:
            raise Reply([], 500)
        given = score.get("scoreGiven") if score["gradingProgress"] == "FullyGraded" else None
        points = given and min(max(given * most / score["scoreMaximum"], 0), most)
        comments = [score["comment"]] if score.get("comment") else []
        if not grade or (grade.points, grade.comments) != (points, comments):
            column.grades[score["userId"]] = Grade(points, at, comments=comments, share=points and points / most)
        return Reply()
