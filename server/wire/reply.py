"""What all of the server's replies share."""

from typing import Any

from pydantic import BaseModel, ConfigDict


class Reply(BaseModel):
    model_config = ConfigDict(defer_build=True)  # a command uses few of them, and building all takes 50 ms

    def document(self) -> dict[str, Any]:
        return self.model_dump(mode="json")
