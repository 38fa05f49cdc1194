"""Talking to the LMS: its keys, and with a token a course's roster and gradebook."""

import secrets
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import datetime
from typing import Any

import httpx
from joserfc import jwt
from joserfc.jwk import KeySet, RSAKey
from pydantic import BaseModel, ConfigDict, Field, RootModel

from agent_sdk.client.http import is_loopback
from agent_sdk.core.text import one_line
from server.course.auth.remote import Remote, client_for, status_of
from server.course.errors import Refusal, Unavailable
from server.course.roster.reading import MAX_PEOPLE
from server.lms.messages import (
    COLUMNS_SCOPE,
    RESULTS_SCOPE,
    ROSTER_SCOPE,
    SCORES_SCOPE,
    Member,
    Message,
    Services,
    User,
)
from server.store.models import LmsPlatform

PATIENCE_SECONDS = 15.0
_MOST_PAGES = 500
_TRY_LATER = (401, 408, 409, 429)
"""Besides 5xx. Moodle's 409 asks for a later second, as when it has just rescaled a column's grades."""


class LmsDown(Unavailable):
    """Nothing can be had from the LMS for now."""


class LmsRefusal(Refusal):
    """The LMS said no to one request, and would again."""


_LMS = Remote(lambda cause: LmsDown(f"the LMS isn't working: {cause}"))


class _Token(BaseModel):
    access_token: str = Field(pattern=r"^[!-~]+$")


class _Members(BaseModel):
    members: list[Member]


class LineItem(Message):
    id: str
    label: str = ""
    tag: str | None = None
    out_of: float = Field(alias="scoreMaximum")


class Result(Message):
    """A student's cell in a column."""

    model_config = ConfigDict(populate_by_name=True)

    user_id: str = Field(alias="userId")
    points: float | None = Field(None, alias="resultScore")
    out_of: float = Field(1, alias="resultMaximum")
    comment: str | None = None


def _media(kind: str) -> str:
    return f"application/vnd.ims.{kind}+json"


def _origin(url: httpx.URL) -> str:
    return f"{url.scheme}://{url.netloc.decode()}"


def _below(column: str, part: str) -> httpx.URL:
    """Moodle's addresses of columns have a query, which must stay at the end."""
    url = httpx.URL(column)
    return url.copy_with(path=f"{url.path.rstrip('/')}/{part}")


class Lms:
    """One conversation, which keeps its tokens."""

    def __init__(self, platform: LmsPlatform, key: RSAKey, http: httpx.AsyncClient) -> None:
        self._platform, self._key, self._http = platform, key, http
        self._tokens: dict[str, str] = {}
        addresses = (platform.issuer, platform.auth_url, platform.token_url, platform.keys_url, platform.site_url)
        self._origins = {_origin(httpx.URL(each)) for each in addresses if each}

    async def _send(self, method: str, url: httpx.URL | str, **options: Any) -> httpx.Response:
        async with _LMS.waiting(PATIENCE_SECONDS):
            return await self._http.request(method, url, **options)

    async def keys(self) -> KeySet:
        return _LMS.keys(await self._send("GET", self._platform.keys_url))

    async def token(self, scope: str) -> str:
        """One for each scope, since Canvas refuses them all if one isn't granted."""
        if scope not in self._tokens:
            platform, moment = self._platform, int(time.time())
            claims = {"iss": platform.client_id, "sub": platform.client_id, "aud": platform.token_url}
            # Moodle refuses a time that is even a second ahead of its own clock.
            times = {"iat": moment - 60, "exp": moment + 240, "jti": secrets.token_urlsafe()}
            grant = {
                "grant_type": "client_credentials",
                "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
                "client_assertion": jwt.encode({"alg": "RS256", "kid": self._key.kid}, claims | times, self._key),
                "scope": scope,
            }
            response = await self._send("POST", platform.token_url, data=grant)
            if not response.is_success:
                raise LmsDown(
                    f"the LMS gives no token for {scope.rpartition('/')[2]}, with {status_of(response)}; check the "
                    "client id, that the tool may use this service, and that the LMS can reach this server's /lti/jwks"
                )
            self._tokens[scope] = _LMS.read(_Token, response, "token").access_token
        return self._tokens[scope]

    def _own_address(self, address: httpx.URL | str) -> httpx.URL:
        """A token goes nowhere else, whatever a launch or a reply names."""
        url = httpx.URL(address)
        if _origin(url) not in self._origins or not (url.scheme == "https" or is_loopback(url.host)):
            raise LmsRefusal(
                f"the LMS names {one_line(_origin(url), 200)}, which is none of its registered addresses, so nothing "
                "was sent there; if it is the LMS's own, register the LMS with that address"
            )
        return url

    async def _call(
        self, method: str, url: httpx.URL | str, scope: str, media: str, body: Any = None
    ) -> httpx.Response:
        url = self._own_address(url)
        headers = {"Authorization": f"Bearer {await self.token(scope)}"}
        headers["Accept" if body is None else "Content-Type"] = _media(media)
        response = await self._send(method, url, headers=headers, json=body)
        if response.is_success:
            return response
        throttled = response.status_code == 403 and "rate limit" in response.text.lower()  # an older Canvas
        later = throttled or response.is_server_error or response.status_code in _TRY_LATER
        raise (LmsDown if later else LmsRefusal)(f"the LMS answered with {status_of(response)}")

    async def _pages(self, url: httpx.URL | str, scope: str, media: str) -> AsyncIterator[httpx.Response]:
        for _ in range(_MOST_PAGES):
            yield (response := await self._call("GET", url, scope, media))
            if "next" not in response.links:
                return
            url = response.url.join(response.links["next"]["url"])
        raise LmsRefusal(f"the LMS's list goes on for over {_MOST_PAGES} pages")

    async def users(self, services: Services) -> list[User]:
        """Everyone who is active in the course."""
        if services.roster_url is None:
            raise LmsRefusal("the LMS doesn't share its roster; allow the tool Names and Roles, and launch it again")
        found: dict[str, User] = {}
        first = httpx.URL(services.roster_url).copy_merge_params({"limit": 50, **services.roster_query})
        async for page in self._pages(first, ROSTER_SCOPE, "lti-nrps.v2.membershipcontainer"):
            found |= {
                it.user_id: it.user for it in _LMS.read(_Members, page, "roster").members if it.status == "Active"
            }
            if len(found) > MAX_PEOPLE:
                raise LmsRefusal(f"the LMS's course has over {MAX_PEOPLE:,} people, which is the limit")
        return list(found.values())

    async def columns(self, services: Services) -> list[LineItem]:
        """Those that this tool made."""
        if services.columns_url is None or not {COLUMNS_SCOPE, SCORES_SCOPE} <= set(services.scopes):
            raise LmsDown("the LMS doesn't let the tool manage columns and grades; allow that, and launch it again")
        pages = self._pages(services.columns_url, COLUMNS_SCOPE, "lis.v2.lineitemcontainer")
        return [each async for page in pages for each in _LMS.read(RootModel[list[LineItem]], page, "columns").root]

    async def keep_column(self, services: Services, name: str, out_of: float, *, resize: bool) -> str:
        """The address of a competition's column, which is made if there is none."""
        tag, media = f"adx-arena:{name}", "lis.v2.lineitem"
        found = next((each for each in await self.columns(services) if each.tag == tag), None)
        body = {"label": name, "scoreMaximum": out_of, "tag": tag, "resourceId": tag}
        if found is None:
            made = await self._call("POST", str(services.columns_url), COLUMNS_SCOPE, media, body)
            return _LMS.read(LineItem, made, "new column").id
        if resize and found.out_of != out_of:
            await self._call(
                "PUT", found.id, COLUMNS_SCOPE, media, body | {"id": found.id, "label": found.label or name}
            )
        return found.id

    async def result(self, column: str, user_id: str) -> Result | None:
        url = _below(column, "results").copy_merge_params({"user_id": user_id})
        response = await self._call("GET", url, RESULTS_SCOPE, "lis.v2.resultcontainer")
        return next(
            (it for it in _LMS.read(RootModel[list[Result]], response, "grades").root if it.user_id == user_id), None
        )

    async def post_score(self, column: str, score: Result, at: datetime, *, only_if_empty: bool) -> None:
        body = score.model_dump(include={"comment"}, exclude_none=True) | {
            "userId": score.user_id,
            "scoreGiven": score.points,
            "scoreMaximum": score.out_of,
            "timestamp": at.isoformat(timespec="milliseconds"),
            "activityProgress": "Completed",
            "gradingProgress": "FullyGraded",
            # With the second flag, Canvas keeps any grade that is there, even one of ours, and still answers 200.
            "https://canvas.instructure.com/lti/submission": {
                "new_submission": False,
                "prioritize_non_tool_grade": only_if_empty,
            },
        }
        try:
            await self._call("POST", _below(column, "scores"), SCORES_SCOPE, "lis.v1.score", body)
        except LmsRefusal as error:
            start, words, _ = str(error).partition("Incorrect score received")
            if words:  # Moodle's, which then repeats the score and never names the cause
                raise LmsRefusal(f"{start}{words}), as Moodle does if they are no student of the course") from None
            raise


@asynccontextmanager
async def talking_to(platform: LmsPlatform, key: RSAKey) -> AsyncIterator[Lms]:
    async with client_for(platform.token_url) as http:
        try:
            yield Lms(platform, key, http)
        except httpx.InvalidURL as error:
            raise LmsDown(f"the LMS names an address that can't be read ({error})") from None
