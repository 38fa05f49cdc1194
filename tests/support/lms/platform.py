"""A strict LTI 1.3 platform on loopback: what Canvas and Moodle have in common. It signs and verifies with PyJWT."""

import html
import json
import re
import secrets
import threading
import time
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

import httpx
import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
GRADES_CLAIM = "https://purl.imsglobal.org/spec/lti-ags/claim/endpoint"
ROSTER_CLAIM = "https://purl.imsglobal.org/spec/lti-nrps/claim/namesroleservice"

COLUMNS, SCORES, RESULTS = (
    f"https://purl.imsglobal.org/spec/lti-ags/scope/{name}" for name in ("lineitem", "score", "result.readonly")
)
ROSTER = "https://purl.imsglobal.org/spec/lti-nrps/scope/contextmembership.readonly"

ROLE = "http://purl.imsglobal.org/vocab/lis/v2/"
LEARNER, TEACHER, OBSERVER = (f"{ROLE}membership#{name}" for name in ("Learner", "Instructor", "Mentor"))
ASSISTANT = f"{ROLE}membership/Instructor#TeachingAssistant"
TEST_USER = "http://purl.imsglobal.org/vocab/lti/system/person#TestUser"


@cache
def signing_key(name):
    return rsa.generate_private_key(65537, 2048)


@dataclass
class Member:
    id: str
    login: str | None
    name: str
    email: str | None
    roles: list
    sis_id: str | None = None


@dataclass
class Grade:
    points: float | None
    at: datetime
    attempts: int = 0
    comments: list = field(default_factory=list)
    share: float | None = None
    """What the results service says, as a share of the most. In Canvas it may differ from the gradebook."""


@dataclass
class Column:
    number: int
    fields: dict
    grades: dict = field(default_factory=dict)
    closed_to: set = field(default_factory=set)
    """The users whose scores it refuses: as unpublished in Canvas, and as locked in Moodle."""


class Request(NamedTuple):
    method: str
    path: str
    query: dict
    headers: dict
    body: str

    @property
    def fields(self):
        return self.query | dict(parse_qsl(self.body))


class Reply(Exception):
    """Returned, or raised to refuse."""

    def __init__(self, body="", status=200, headers=None, reason=None):
        is_text = isinstance(body, str)
        self.body, self.status, self.reason = body if is_text else json.dumps(body), status, reason
        self.headers = {"Content-Type": "text/html" if is_text else "application/json"} | (headers or {})


def posting_page(address, fields, target="_self"):
    """A page whose form sends itself."""
    inputs = "".join(f'<input type="hidden" name="{k}" value="{html.escape(v)}">' for k, v in fields.items())
    form = f'<form method="post" action="{html.escape(address)}" target="{target}">{inputs}</form>'
    return f"{form}<script>document.forms[0].submit()</script>"


class Platform(ThreadingHTTPServer):
    """One course, with one tool. It is named `localhost`, so that to a browser a tool on 127.0.0.1 is another site."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = self.services_url = f"http://localhost:{self.server_port}"
        self.tool = None
        self.members, self.columns, self.requests = {}, [], []
        self.scopes = {COLUMNS, SCORES, RESULTS, ROSTER}
        self.key_name = "first"
        self.shares_names = self.shares_emails = True
        self.outage = None
        """A `Reply` for every request, or "silence" to hang up."""
        self.score_outage = None
        """The same, for scores only."""
        self.replies_to_lose = 0
        """So many scores are taken, and then the line is cut before the reply."""
        self.pages_url = None
        """Where it says that a next page is, if not with the services."""
        self._hints, self._tokens, self._numbers = {}, {}, count(1)
        self._lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def enrol(self, login, *roles, **fields):
        usual = {"name": f"{login} Doe".title(), "email": f"{login}@example.edu"}
        member = Member(self.user_id(next(self._numbers)), login, roles=list(roles or [LEARNER]), **usual | fields)
        self.members[member.id] = member
        return member

    def column(self, label):
        (column,) = (each for each in self.columns if each.fields["label"] == label)
        return column

    def gradebook(self):
        """Points by column and login."""
        assert len({each.fields["label"] for each in self.columns}) == len(self.columns), "a column is there twice"
        return {
            column.fields["label"]: {self.members[user].login: it.points for user, it in list(column.grades.items())}
            for column in self.columns
        }

    def grade_by_hand(self, label, member, points):
        column = self.column(label)
        grade = column.grades[member.id]
        grade.points, grade.share = points, points / column.fields["scoreMaximum"]

    def scores_posted(self):
        return [json.loads(each.body) for each in self.requests if each.path.endswith("/scores")]

    def begin(self, member, changes=None, sign=None):
        """The fields that a click posts to the tool. `changes` replace claims, and None leaves one out."""
        hint = json.dumps({"launchid": secrets.token_hex(8)})
        self._hints[hint] = member, changes or {}, sign or self.sign
        return {
            "iss": self.issuer,
            "login_hint": member.id,
            "lti_message_hint": hint,
            "client_id": self.client_id,
            self.deployment_field: self.deployment,
            "target_link_uri": f"{self.tool}/lti/launch",
        }

    def sign(self, claims):
        return jwt.encode(claims, signing_key(self.key_name), "RS256", {"kid": self.key_name})

    def answer(self, request):
        self.requests.append(request)
        if self.outage:
            return self.outage
        routes = {
            r"GET /course/(.+)": self._course_page,
            f"(?:GET|POST) {self.auth_path}": self.authorize,
            f"GET {self.keys_path}": self.keys,
            f"POST {self.token_path}": self.token,
            f"GET {self.roster_path}": self._roster,
            f"GET {self.columns_path}": self._list_columns,
            f"POST {self.columns_path}": self._add_column,
            f"(?:GET|PUT) {self.columns_path}/(\\d+){self.column_suffix}": self._one_column,
            f"GET {self.columns_path}/(\\d+){self.column_suffix}/results": self._results,
            f"POST {self.columns_path}/(\\d+){self.column_suffix}/scores": self._score,
        }
        try:
            for pattern, route in routes.items():
                if found := re.fullmatch(pattern, f"{request.method} {request.path}"):
                    return route(request, *found.groups())
            raise self.refusal(404, "Not found")
        except Reply as refusal:
            return refusal

    def _course_page(self, request, user):
        launch = posting_page(f"{self.tool}/lti/login", self.begin(self.members[user]), target="tool")
        return Reply(f'<iframe name="tool" width="900" height="600"></iframe>{launch}')

    def keys(self, request):
        key = jwt.algorithms.RSAAlgorithm.to_jwk(signing_key(self.key_name).public_key(), as_dict=True)
        del key["key_ops"]
        return Reply({"keys": [key | {"kid": self.key_name, "alg": "RS256", "use": "sig"}]})

    def authorize(self, request):
        asked = request.fields
        if asked.get("lti_message_hint") not in self._hints or asked.get("redirect_uri") != f"{self.tool}/lti/launch":
            raise Reply("Invalid request", 400)
        member, changes, sign = self._hints.pop(asked["lti_message_hint"])  # a hint serves once
        needed = {"scope": "openid", "response_type": "id_token", "response_mode": "form_post", "prompt": "none"}
        needed |= {"client_id": self.client_id, "login_hint": member.id}
        if asked | needed != asked or not asked.get("nonce"):
            outcome = {"error": "invalid_request", "error_description": f"It needs a nonce and {needed}"}
        else:
            claims = self._claims(member, asked["nonce"]) | changes
            outcome = {"id_token": sign({name: value for name, value in claims.items() if value is not None})}
        return Reply(posting_page(asked["redirect_uri"], outcome | {"state": asked.get("state", "")}))

    def _claims(self, member, nonce):
        now = int(time.time())
        return {
            "iss": self.issuer,
            "aud": self.client_id,
            "sub": member.id,
            "iat": now,
            "exp": now + self.launch_seconds,
            "nonce": nonce,
            "name": member.name if self.shares_names else None,
            "email": member.email if self.shares_emails else None,
            f"{CLAIM}message_type": "LtiResourceLinkRequest",
            f"{CLAIM}version": "1.3.0",
            f"{CLAIM}deployment_id": self.deployment,
            f"{CLAIM}target_link_uri": f"{self.tool}/lti/launch",
            f"{CLAIM}context": self.context,
            f"{CLAIM}resource_link": {"id": self.link_id},
            f"{CLAIM}roles": member.roles,
            f"{CLAIM}launch_presentation": {"document_target": "iframe"},
            GRADES_CLAIM: {"scope": sorted(self.scopes - {ROSTER}), "lineitems": self.address(self.columns_path)},
            ROSTER_CLAIM: {
                "context_memberships_url": self.services_url + self.roster_path,
                "service_versions": ["2.0"],
            },
        } | self.own_claims(member)

    @property
    def context(self):
        return {"id": self.course_id, "label": "CS 1440", "title": "Algorithmic Game Theory"}

    def address(self, path):
        return f"{self.services_url}{path}{self.query}"

    def token(self, request):
        asked = request.fields
        kinds = asked.get("grant_type"), asked.get("client_assertion_type")
        if kinds != ("client_credentials", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"):
            raise Reply({"error": "unsupported_grant_type"}, 400)
        keys = jwt.PyJWKSet.from_dict(httpx.get(f"{self.tool}/lti/jwks", trust_env=False, verify=False).json())
        try:
            jwt.decode(
                asked["client_assertion"],
                keys[jwt.get_unverified_header(asked["client_assertion"])["kid"]].key,
                ["RS256"],
                audience=self.url + self.token_path,
                subject=self.client_id,
                options={"require": ["iss", "sub", "aud", "iat", "exp", "jti"]},
            )
        except (jwt.PyJWTError, KeyError) as error:
            raise Reply({"error": "invalid_client", "error_description": str(error)}, 400) from None
        if not (granted := self.grant(set(asked["scope"].split()))):
            raise Reply({"error": "invalid_scope"}, 400)
        self._tokens[token := secrets.token_hex(16)] = granted
        return Reply({"access_token": token, "token_type": "Bearer", "expires_in": 3600, "scope": " ".join(granted)})

    def allows(self, token, scope):
        return scope in self._tokens.get(token, ())

    def _admit(self, request, scope, kind):
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if not request.headers.get("user-agent"):
            raise Reply("A User-Agent is needed", 403)
        if scheme != "Bearer" or not self.allows(token, scope):
            raise self.refusal(401, "Invalid access token")
        if request.headers.get("accept" if request.method == "GET" else "content-type") != f"application/{kind}+json":
            raise self.refusal(400, "Unsupported content type")
        if scope != ROSTER and not dict(parse_qsl(self.query[1:])).items() <= request.query.items():
            raise self.refusal(401, "The address has lost its query")

    def _roster(self, request):
        self._admit(request, ROSTER, "vnd.ims.lti-nrps.v2.membershipcontainer")
        members, links = self.page(request, list(self.members.values()), 50)
        rows = [
            {
                "status": "Active",
                "user_id": each.id,
                "roles": each.roles,
                "name": each.name if self.shares_names else None,
                "email": each.email if self.shares_emails else None,
                "lis_person_sourcedid": each.sis_id,
            }
            | self.own_member_fields(each, request)
            for each in members
        ]
        rows = [{name: value for name, value in row.items() if value is not None} for row in rows]
        return Reply({"id": self.services_url + request.path, "context": self.context, "members": rows}, headers=links)

    def _described(self, column):
        return column.fields | {"id": self.address(f"{self.columns_path}/{column.number}{self.column_suffix}")}

    def _numbered(self, number):
        for column in self.columns:
            if column.number == int(number):
                return column
        raise self.refusal(404, "The specified resource does not exist.")

    def _column_fields(self, request):
        self._admit(request, COLUMNS, "vnd.ims.lis.v2.lineitem")
        fields = json.loads(request.body)
        if not fields.get("label") or "scoreMaximum" not in fields or "resourceLinkId" in fields:
            raise self.refusal(400, "Invalid line item")
        return fields

    def _list_columns(self, request):
        self._admit(request, COLUMNS, "vnd.ims.lis.v2.lineitemcontainer")
        names = {"tag": "tag", "resource_id": "resourceId", "resource_link_id": "resourceLinkId"}
        wanted = {names[name]: value for name, value in request.query.items() if name in names}
        columns, links = self.page(request, [it for it in self.columns if it.fields | wanted == it.fields], 10)
        return Reply([self._described(each) for each in columns], headers=links)

    def _add_column(self, request):
        self.columns.append(column := Column(next(self._numbers), self._column_fields(request)))
        return Reply(self._described(column), 201)

    def _one_column(self, request, number):
        self._admit(request, COLUMNS, "vnd.ims.lis.v2.lineitem")
        column = self._numbered(number)
        if request.method == "PUT":
            self.change_column(column, self._column_fields(request))
        return Reply(self._described(column))

    def _results(self, request, number):
        self._admit(request, RESULTS, "vnd.ims.lis.v2.resultcontainer")
        column = self._numbered(number)
        most = column.fields["scoreMaximum"]
        rows = [
            {"userId": user, "resultScore": grade.share and grade.share * most, "resultMaximum": most}
            | ({"comment": grade.comments[-1]} if grade.comments else {})
            for user, grade in column.grades.items()
            if request.query.get("user_id", user) == user
        ]
        rows, links = self.page(request, rows, 10)
        return Reply(rows, headers=links)

    def _score(self, request, number):
        self._admit(request, SCORES, "vnd.ims.lis.v1.score")
        if self.score_outage:
            return self.score_outage
        column, score = self._numbered(number), json.loads(request.body)
        if not {"userId", "timestamp", "activityProgress", "gradingProgress"} <= score.keys():
            raise self.refusal(400, "A required field is missing")
        if (at := datetime.fromisoformat(score["timestamp"])).tzinfo is None:
            raise self.refusal(400, "The timestamp has no offset")
        member = self.members.get(score["userId"])
        with self._lock:
            reply = self.take_score(column, score, at, is_student=bool(member and LEARNER in member.roles))
            if self.replies_to_lose:
                self.replies_to_lose -= 1
                return "silence"
        return reply


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        address, headers = urlsplit(self.path), {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0))).decode()
        reply = self.server.answer(Request(self.command, address.path, dict(parse_qsl(address.query)), headers, body))
        if reply != "silence":
            self.send_response(reply.status, reply.reason)
            for name, value in reply.headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.body.encode())

    do_POST = do_PUT = do_GET
