"""The order in which the queue serves work."""

import threading
from functools import partial
from types import SimpleNamespace

from server.play.pools.local import LocalPool
from server.play.pools.queue import Ticket, Urgency, WorkQueue
from tests.support.clocks import HandClock
from tests.support.servers import until


def order_of(*works, spend=lambda seconds: None):
    """Each work is a ticket, a label and its seconds. All wait behind one that holds the only worker."""
    queue, began, go, order = WorkQueue(LocalPool(1)), threading.Event(), threading.Event(), []
    queue.submit(Ticket(Urgency.RUN, 0), lambda: (began.set(), go.wait()))
    began.wait()

    def work(label, seconds):
        order.append(label)
        spend(seconds)

    futures = [queue.submit(ticket, partial(work, label, seconds)) for ticket, label, seconds in works]
    go.set()
    for future in futures:
        future.result()
    return "".join(order)


def test_more_urgent_work_overtakes():
    kinds = {"x": Urgency.EXTRA_DEALS, "r": Urgency.RUN, "f": Urgency.FINAL, "t": Urgency.TRIAL}
    assert order_of(*[(Ticket(urgency, 1), label, 0) for label, urgency in kinds.items()] * 2) == "ttffrrxx"


def test_entrants_take_turns():
    ann, bo = (Ticket(Urgency.TRIAL, 1, entrant) for entrant in (1, 2))
    assert order_of(*[(ann, "a", 0)] * 3, *[(bo, "b", 0)] * 2) == "ababa"


def test_nobody_has_a_second_practice_game_before_everyone_has_had_a_first():
    games = [(Ticket(Urgency.PRACTICE, 1, entrant), label, 0) for entrant, label in enumerate("abc") for _ in range(2)]
    assert order_of(*games, (Ticket(Urgency.EXTRA_DEALS, 1), "x", 0), (Ticket(Urgency.RUN, 1), "r", 0)) == "rabcabcx"


def test_a_run_keeps_its_workers_between_deals_and_leaves_the_rest():
    queue, go = WorkQueue(LocalPool(3)), threading.Event()
    with queue.reserving(2):
        first, second = (queue.submit(Ticket(Urgency.PRACTICE, 1, entrant), go.wait) for entrant in (1, 2))
        until(first.running)
        together = threading.Barrier(2, timeout=30)
        for game in [queue.submit(Ticket(Urgency.RUN, 1), together.wait) for _ in range(2)]:
            game.result()
        assert not second.running()
    until(second.running)
    go.set()


def test_a_competition_with_long_games_gets_no_more_time(monkeypatch):
    clock = HandClock()
    monkeypatch.setattr("server.play.pools.queue.time", SimpleNamespace(monotonic=clock.now))
    slow, quick = (Ticket(Urgency.RUN, competition) for competition in (1, 2))
    assert order_of(*[(slow, "S", 0.3)] * 2, *[(quick, "q", 0.01)] * 3, spend=clock.shift) == "SqqqS"


def test_a_failure_goes_to_whoever_asked_and_frees_the_worker():
    queue, ticket = WorkQueue(LocalPool(1)), Ticket(Urgency.RUN, 1)
    assert isinstance(queue.submit(ticket, lambda: 1 / 0).exception(), ZeroDivisionError)
    assert queue.submit(ticket, lambda: 7).result() == 7
