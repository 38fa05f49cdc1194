"""Live agents for tests: one that is steered request by request, and the SDK's own in a thread."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from agent_sdk.client.http import Client
from agent_sdk.client.live import LiveAgent
from tests.support.servers import until

JSON = {"Content-Type": "application/json"}


def bundle(turn, bid=0.5):
    campaign = turn["observation"]["campaigns"][-1]
    entry = {"market_segment": campaign["market_segment"], "bid": bid, "spending_limit": None}
    return {"day": turn["number"], "campaign_id": campaign["id"], "day_limit": None, "bid_entries": [entry]}


def answer(turn, bid=0.5):
    return {"turn": turn["id"], "action": bundle(turn, bid)}


class Steered:
    """Speaks plain HTTP, as an agent in another language would."""

    def __init__(self, course, login, name=None, token=None, competition="c"):
        self.course, self.path = course, f"/competitions/{competition}"
        self.token = token or course.entrant(login)
        self.id = course.get("/me", self.token)["id"]
        self.connection = course.post(f"{self.path}/connections", {"name": name or login}, self.token)["connection"]
        self.ended = []

    def send(self, answers=(), wait=0):
        body = json.dumps({"connection": self.connection, "answers": list(answers), "wait": wait})  # allows NaN
        return self.course.request("POST", f"{self.path}/turns", self.token, content=body, headers=JSON)

    def exchange(self, answers=(), wait=0):
        response = self.send(answers, wait)
        assert response.is_success, response.text
        self.ended += response.json()["ended"]
        return response.json()

    def turns(self):
        return until(lambda: self.exchange(wait=1)["turns"])

    def play(self, games, respond=answer):
        """Until `games` of its games have ended. It lets a turn lapse if `respond` gives None."""

        def step():
            self.exchange(filter(None, map(respond, self.exchange(wait=0.1)["turns"])))
            return len(self.ended) >= games

        until(step)

    def leave(self):
        self.course.call("DELETE", f"{self.path}/connections/{self.connection}", self.token)

    def faults(self):
        return [fault for ending in self.ended for fault in ending["faults"]]


class Listening(LiveAgent):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.notices, self.endings = [], []

    def on_notice(self, message):
        self.notices.append(message)

    def on_ending(self, ending):
        self.endings.append(ending)


@contextmanager
def playing(url, token, factory, name="good"):
    """A `LiveAgent` that has joined. Its `.outcome` is the future of `play`."""
    with Client(url, token) as client, ThreadPoolExecutor(1) as pool:
        agent = Listening(client, "c", name, factory)
        agent.join()
        agent.outcome = pool.submit(agent.play)
        try:
            yield agent
        finally:
            agent.leave()


def faults_by_name(run):
    assert run["status"] == "finished", run
    return {row["name"]: row["faults"] for row in run["standings"] if row["faults"]}
