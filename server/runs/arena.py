"""The long-lived parts of one server, put together."""

from functools import partial

from agent_sdk.core.errors import UsageError
from server.config import Config
from server.course.tokens import Caller, authenticate
from server.runs.leases import Lease, Leases
from server.runs.ledger import Ledger
from server.runs.live import LiveRun, connected_field
from server.runs.lobby import Lobby
from server.runs.scheduler import Scheduler
from server.store.database import Database
from server.store.memo import Memo


def open_database(config: Config) -> Database:
    try:
        config.data.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"can't use {config.data} as the data folder: {error.strerror}") from None
    database = Database(config.database)
    database.migrate()
    return database


class Arena:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.database = open_database(config)
        self.memo = Memo(self.database)
        self.lobby = Lobby()
        leases = Leases(self.database, config.data / "servers", config.lease_seconds)
        self.scheduler = Scheduler(self.database, leases, self.lobby, {"live": self._play_live}, config.lease_seconds)

    def start(self) -> None:
        self.scheduler.start()

    def stop(self) -> None:
        self.scheduler.stop()
        self.database.close()

    async def identify(self, token: str | None) -> Caller:
        admin = self.config.admin_token and self.config.admin_token.get_secret_value()
        return await self.memo.read(("caller", token), lambda session: authenticate(session, token, admin or None))

    def _play_live(self, lease: Lease, competition: str) -> None:
        mailboxes = self.lobby.connected(competition)
        ledger = Ledger(self.database, lease, partial(connected_field, mailboxes))
        LiveRun(ledger, mailboxes).play()
        ledger.finish()
