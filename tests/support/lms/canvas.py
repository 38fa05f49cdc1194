"""The platform in Canvas's manner, by its source code and its documentation."""

import uuid
from http import HTTPStatus
from urllib.parse import urlencode

from tests.support.lms.platform import CLAIM, ROLE, Grade, Platform, Reply

_SUBMISSION = "https://canvas.instructure.com/lti/submission"


class Canvas(Platform):
    kind, issuer = "canvas", "https://canvas.instructure.com"
    client_id, deployment, deployment_field = "10000000000042", "7:8865aa05b4b79b64", "deployment_id"
    course_id = link_id = "4dde05e8ca1973bcca9bffc13e1548820eee93a3"
    auth_path, keys_path, token_path = "/api/lti/authorize_redirect", "/api/lti/security/jwks", "/login/oauth2/token"
    roster_path, columns_path = "/api/lti/courses/5/names_and_roles", "/api/lti/courses/5/line_items"
    column_suffix = query = ""
    launch_seconds = 3600

    def __init__(self):
        super().__init__()
        self.custom_fields = {}

    def install(self, configuration):
        """Take the JSON of a developer key."""
        assert configuration["title"] and configuration["description"]
        addresses = [configuration[name] for name in ("oidc_initiation_url", "target_link_uri", "public_jwk_url")]
        assert addresses == [f"{self.tool}/lti/{name}" for name in ("login", "launch", "jwks")]
        (extension,) = configuration["extensions"]
        assert extension["platform"] == "canvas.instructure.com"
        assert "course_navigation" in [each["placement"] for each in extension["settings"]["placements"]]
        self.shares_names = extension["privacy_level"] in ("public", "name_only")
        self.shares_emails = extension["privacy_level"] in ("public", "email_only")
        self.scopes, self.custom_fields = set(configuration["scopes"]), configuration.get("custom_fields", {})

    def user_id(self, number):
        return str(uuid.uuid5(uuid.NAMESPACE_OID, str(number)))

    def refusal(self, status, message):
        return Reply({"errors": {"type": HTTPStatus(status).name.lower(), "message": message}}, status)

    def grant(self, scopes):
        return scopes if scopes <= self.scopes else None

    def _custom(self, member):
        """A variable that has no value stays as it was written."""
        values = {"$Canvas.user.loginId": member.login, "$User.username": member.login}
        return {f"{CLAIM}custom": {name: values.get(it) or it for name, it in self.custom_fields.items()}}

    def own_claims(self, member):
        elsewhere = [f"{ROLE}institution/person#Instructor", f"{ROLE}institution/person#Student"]
        return self._custom(member) | {
            "azp": self.client_id,
            f"{CLAIM}roles": [*member.roles, *elsewhere, f"{ROLE}system/person#User"],
            f"{CLAIM}lis": {"person_sourcedid": member.sis_id or "$Person.sourcedId"} if self.shares_names else None,
            f"{CLAIM}tool_platform": {"product_family_code": "canvas", "version": "cloud", "guid": "a:canvas-lms"},
        }

    def own_member_fields(self, member, request):
        if "rlid" not in request.query:
            return {}
        if request.query["rlid"] != self.course_id:
            raise self.refusal(400, "Requested ResourceLink was not found")
        return {"message": [self._custom(member) | {f"{CLAIM}message_type": "LtiResourceLinkRequest"}]}

    def page(self, request, rows, size):
        number = int(request.query.get("page", 1))
        pages = {"current": number, "next": number + 1, "first": 1}
        if number * size >= len(rows):
            del pages["next"]
        base = (self.pages_url or self.services_url) + request.path
        links = [f'<{base}?{urlencode(request.query | {"page": it})}>; rel="{name}"' for name, it in pages.items()]
        return rows[(number - 1) * size : number * size], {"Link": ",".join(links)}

    def change_column(self, column, fields):
        column.fields |= fields

    def take_score(self, column, score, at, is_student):
        grade, options = column.grades.get(score["userId"], Grade(None, at)), score.get(_SUBMISSION, {})
        given = score.get("scoreGiven") if score["gradingProgress"] in ("FullyGraded", "PendingManual") else None
        if not is_student:
            raise self.refusal(422, "User not found in course or is not a student")
        if at < grade.at:
            raise self.refusal(400, f"Provided timestamp of {at} before last updated timestamp of {grade.at}")
        if score["userId"] in column.closed_to:
            raise self.refusal(422, "This assignment is still unpublished")
        if given is not None and not score.get("scoreMaximum"):
            raise self.refusal(422, "ScoreMaximum not supplied when ScoreGiven present.")
        if given is not None and given < 0:
            raise self.refusal(422, "ScoreGiven must be greater than or equal to 0")
        grade.at, grade.share = at, given and given / score["scoreMaximum"]
        # The flag keeps any score that is there, even the tool's own, and the reply doesn't tell.
        if given is None or grade.points is None or not options.get("prioritize_non_tool_grade"):
            grade.points = given and given * column.fields["scoreMaximum"] / score["scoreMaximum"]
        grade.attempts += options.get("new_submission", True)
        if score.get("comment"):
            grade.comments.append(score["comment"])
        column.grades[score["userId"]] = grade
        return Reply({"resultUrl": self.address(f"{self.columns_path}/{column.number}/results/1")})
