"""Many live agents in a few processes, for benchmarks against a real server."""

import multiprocessing
import threading
from contextlib import ExitStack, contextmanager

from agent_sdk.client.http import Client
from agent_sdk.client.live import LiveAgent


def _host(url, competition, entrants, parent):
    """Plays each entrant in a thread of its own, on its own connection, until the parent hangs up."""
    with ExitStack() as stack:
        for name, token, factory in entrants:
            agent = LiveAgent(stack.enter_context(Client(url, token)), competition, name, factory)
            agent.join()
            thread = threading.Thread(target=agent.play, daemon=True)
            thread.start()
            stack.callback(thread.join, 5)
            stack.callback(agent.leave)
        parent.send("connected")
        parent.poll(None)


@contextmanager
def live_agents(course, competition, factories, *, processes=2, url=None):
    """Adds an entrant for each agent factory, and yields the processes once all are connected.

    `course` comes from `tests.support.servers`. The factories must pickle, as a module's classes do.
    """
    names = [f"{competition}-{number}" for number in range(len(factories))]
    entrants = [(name, course.entrant(name), factory) for name, factory in zip(names, factories, strict=True)]
    context = multiprocessing.get_context("spawn")
    children = {}
    try:
        for index in range(processes):
            ours, theirs = context.Pipe()
            child = context.Process(
                target=_host, args=(url or course.url, competition, entrants[index::processes], theirs)
            )
            with theirs:
                child.start()
            children[child] = ours
        for pipe in children.values():
            pipe.recv()  # EOFError if the child failed
        yield list(children)
    finally:
        for pipe in children.values():
            pipe.close()
        for child in children:
            child.join(10)
            child.kill()
