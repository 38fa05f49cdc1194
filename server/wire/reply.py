"""What all of the server's replies share."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, PrivateAttr

RECEIVED = "received"


class Reply(BaseModel):
    model_config = ConfigDict(defer_build=True)  # a command uses few of them, and building all takes 50 ms

    _received: dict[str, Any] | None = PrivateAttr(None)

    @classmethod
    def read(cls, document: Any) -> Self:
        reply = cls.model_validate(document, context=RECEIVED)
        reply._received = document
        return reply

    def document(self) -> dict[str, Any]:
        """As the server wrote it, so that `--json` passes on the keys that a newer server adds."""
        return self.model_dump(mode="json") if self._received is None else self._received
