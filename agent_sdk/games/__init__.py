"""Write a game. Only the names in `__all__` are public; `docs/reference/games.md` is their manual."""

from agent_sdk.core.agent import GameAgent
from agent_sdk.core.chance import Chance
from agent_sdk.core.documents.hindsight import Hindsight, PastGame, Tweak
from agent_sdk.core.documents.story import Account, Digest, Section, Story
from agent_sdk.core.encoding import Encoding
from agent_sdk.core.errors import GameError, InvalidAction
from agent_sdk.core.game import Game
from agent_sdk.core.protocol.rules import State
from agent_sdk.core.protocol.transcript import Transcript
from agent_sdk.core.settings import Settings
from agent_sdk.games.conformance.suite import check_game

__all__ = [
    "Account",
    "Chance",
    "Digest",
    "Encoding",
    "Game",
    "GameAgent",
    "GameError",
    "Hindsight",
    "InvalidAction",
    "PastGame",
    "Section",
    "Settings",
    "State",
    "Story",
    "Transcript",
    "Tweak",
    "check_game",
]
