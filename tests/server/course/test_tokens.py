import hashlib

from sqlalchemy import select

from server.store.models import Base
from tests.support.servers import ADMIN_TOKEN, server_thread


def test_the_database_holds_only_the_hashes_of_tokens(tmp_path, database_url):
    with server_thread(tmp_path / "data", database_url) as course:
        tokens = {"ann": course.entrant("ann"), "ta": course.entrant("ta", staff=True)}
        with course.arena.database.read() as session:
            stored = repr([session.execute(select(table)).all() for table in Base.metadata.sorted_tables])
        assert ADMIN_TOKEN not in stored
        for login, token in tokens.items():
            digest = hashlib.sha256(token.encode()).hexdigest()
            assert token.removeprefix("arena_") not in stored
            assert digest in stored
            assert course.get("/me", token)["login"] == login
            assert course.request("GET", "/me", digest).status_code == 401
