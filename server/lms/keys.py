"""The server's own key pair. It is kept with the course, so a restored backup is still the tool that the LMS knows."""

from joserfc.jwk import RSAKey

from server.store.database import Database
from server.store.models import THE_ONE, LmsKey


def own_key(database: Database) -> RSAKey:
    """It is made when it is first needed."""
    with database.read() as session:
        stored = session.get(LmsKey, THE_ONE)
    if stored is None:
        new = RSAKey.generate_key(2048, {"use": "sig", "alg": "RS256"}, auto_kid=True)
        with database.write(routine=True) as session:
            database.take_turn(session)
            stored = session.get(LmsKey, THE_ONE) or LmsKey(id=THE_ONE, jwk=new.as_dict(private=True))
            session.add(stored)
    return RSAKey.import_key(stored.jwk)
