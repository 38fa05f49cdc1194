"""The ASGI application, and serving it."""

import socket
from importlib.metadata import version
from types import FrameType, ModuleType
from typing import Any

import uvicorn
from fastapi import Depends, FastAPI, Request, Response

from agent_sdk.core.errors import UsageError
from server.api import entrant, errors, live, openapi, public
from server.api.auth import current_client, is_staff
from server.api.staff import competitions
from server.arena import Arena
from server.http.failures import HANDLED, failure_of
from server.http.visibility import visibility_guard
from server.middleware.bodies import BodyLimit
from server.middleware.connections import guarded_protocol, raise_descriptor_limit

_QUEUE = 2048
_BACKLOG = 64
"""asyncio takes its backlog for the kernel's queue, and also accepts that many at a time, before any can be judged."""


class _App(FastAPI):
    def openapi(self) -> dict[str, Any]:
        return self.openapi_schema or openapi.add_games(super().openapi())


async def _failed(request: Request, error: Exception) -> Response:
    return errors.error_response(failure_of(error))


def _add_routes(app: FastAPI, *modules: ModuleType, guarded: bool = False) -> None:
    guards = [Depends(current_client), *([visibility_guard(is_staff)] if guarded else [])]
    for module in modules:
        app.include_router(module.router, prefix="/api/v1", responses=errors.RESPONSES, dependencies=guards)


def _add_the_course(app: FastAPI) -> None:
    """All that live play can do without. It is imported late, so that `arena test` and `arena demo` start sooner."""
    from server.api import device_tokens, invitations, materials, practices, submissions
    from server.api.staff import baselines, course_folder, deletion, grades, lms, operations, people
    from server.web.errors import error_page, is_for_programs
    from server.web.site import add_pages

    async def failed(request: Request, error: Exception) -> Response:
        failure = failure_of(error)
        return errors.error_response(failure) if is_for_programs(request) else await error_page(request, error, failure)

    _add_routes(app, materials, submissions, practices, invitations, device_tokens, guarded=True)
    _add_routes(app, baselines, course_folder, grades, people, lms, deletion, operations)
    add_pages(app)
    app.exception_handlers.update(dict.fromkeys(HANDLED, failed))


def create_app(arena: Arena, *, only_live: bool = False) -> FastAPI:
    app = _App(
        title="AdX Arena",
        version=version("adx-arena"),
        description=openapi.DESCRIPTION,
        docs_url=None,  # FastAPI's viewers load their scripts from a CDN
        redoc_url=None,
        redirect_slashes=False,  # its redirects would lose a proxy's prefix
        generate_unique_id_function=lambda route: route.name,
        exception_handlers=dict.fromkeys(HANDLED, _failed),
    )
    app.state.arena = arena
    _add_routes(app, live)  # it goes by the caller's own entrants, of which a student has none in a draft
    _add_routes(app, public, entrant, guarded=True)
    _add_routes(app, competitions)
    app.include_router(public.root)
    if not only_live:
        _add_the_course(app)
    app.add_middleware(BodyLimit, arena)
    return app


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=_QUEUE
        )
    except OSError as error:
        raise UsageError(f"can't listen on {host}:{port}: {error.strerror}") from None
    # Accepted sockets inherit it. Without it, each small response waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class Server(uvicorn.Server):
    """Serves an arena on a socket, and starts and stops the arena with it."""

    def __init__(self, arena: Arena, listener: socket.socket, *, only_live: bool = False) -> None:
        self.app = create_app(arena, only_live=only_live)
        super().__init__(
            uvicorn.Config(
                self.app,
                http=guarded_protocol(raise_descriptor_limit()),
                backlog=_BACKLOG,
                log_config=None,
                access_log=False,
                lifespan="off",
                timeout_keep_alive=75,
                timeout_graceful_shutdown=10,
            )
        )
        self.arena = arena
        self._listener = listener
        host, port = listener.getsockname()[:2]
        self.url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Unlike uvicorn's, it doesn't raise the signal again afterwards, so a requested stop exits with 0."""
        self.force_exit = self.should_exit
        self.should_exit = True

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        self.arena.lobby.clock.keep_beating()
        await super().startup(sockets)
        self._listener.listen(_QUEUE)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self.arena.lobby.close()
        self.arena.scheduler.stop()  # before the agents lose their server, or the run would charge them for it
        await super().shutdown(sockets)

    def serve_forever(self) -> None:
        try:
            self.arena.start()
            self.run([self._listener])
        finally:
            self.arena.stop()
            if chart_cache := getattr(self.app.state, "chart_cache", None):
                chart_cache.drawing_pool.close()
            self._listener.close()
