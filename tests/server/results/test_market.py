"""A run's market through the route, the command and the page; and all of a run's records for staff."""

import gzip
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from agent_sdk import load_record
from agent_sdk.referee.record import Record
from server.results.market import cache, choosing, reading
from server.store import scores
from tests.compatibility.store_release import RELEASES
from tests.server.cli.terminal import Terminal
from tests.server.games.written import KUHN, page, pick_game
from tests.server.web.support.visitors import Visitor, table_rows, text
from tests.support.servers import ADMIN_TOKEN, server_process, server_thread, until
from tests.support.uploads import create, enter, needs_sandbox

pytestmark = needs_sandbox

KIND = "MALE_OLD_LOW_INCOME"
BIDS = {"ann": 0.2, "bob": 0.6, "cyd": 0.8}
EVERYONE = "return OneDayBidBundle(c.id, 1e9, [SimpleBidEntry(s, {}, 1e9) for s in MarketSegment])"


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """Run 1, of three agents that bid for everyone all day. So 0.8 always wins, and pays 0.6."""
    with server_thread(tmp_path_factory.mktemp("market")) as course:
        create(course, settings={"players": 3, "targeting": "any"})
        course.tokens = {login: enter(course, login, EVERYONE.format(bid)) for login, bid in BIDS.items()}
        assert course.run()["played"] == 6
        yield course


@pytest.fixture
def terminal(played, tmp_path):
    with Terminal(tmp_path, played.url, ARENA_TOKEN=played.tokens["ann"]) as terminal:
        yield terminal


def refused(course, run, token):
    answer = course.request("GET", f"/runs/{run}/market", token)
    return answer.status_code, answer.json()["error"]["message"]


def test_the_command_gives_rows_for_pandas_and_names_nobody(terminal):
    done = terminal.run("market --run 1 --json")
    assert (done.json["games"], done.json["played"]) == (6, 6)
    prices, wins = (pd.DataFrame(done.json["rows"][name]) for name in ("prices", "wins"))
    assert len(prices) == 8 * 11
    assert (set(prices.p10), set(prices.p90), set(prices.to_beat)) == ({0.6}, {0.6}, {0.8})
    shares = wins[wins.user_type == KIND].set_index("bid").share
    assert shares[[0.55, 0.6, 0.7, 0.8, 0.85]].tolist() == pytest.approx([0, 1 / 6, 1 / 3, 2 / 3, 1], abs=0.025)  # ties
    assert not any(login in done.out for login in BIDS)


def test_the_command_prints_tables_and_draws(terminal):
    done = terminal.run("market --run 1 --plot market.png")
    assert "c, run 1: the market, from 2 deals (6 games)" in done.out
    assert "Too few deals to tell" in done.out
    assert [KIND, *["0.60"] * 7, "100%"] in [line.split() for line in done.out.splitlines()]
    assert (terminal.folder / "market.png").read_bytes().startswith(b"\x89PNG")
    assert "there is no run 99" in terminal.run("market --run 99", code=1).err


def test_the_page_is_linked_and_needs_a_sign_in(played):
    with Visitor(played.url) as visitor:
        assert 'runs/1/market"' in visitor.get("/runs/1").text
        for path in ("market", "market.svg", "market.json"):
            assert visitor.get(f"/runs/1/{path}").url.path == "/sign-in"
        visitor.sign_in(played.tokens["ann"])
        rows = [row[:5] + row[6:] for row in table_rows(visitor.get("/runs/1/market"))]  # a tie at 0.80 is luck
        assert [KIND, "0%", "0%", "0%", "33%", *["100%"] * 4] in rows
        assert "male old low income" in visitor.get("/runs/1/market.svg?narrow=1").text
        assert visitor.get("/runs/1/market.json").json() == played.get("/runs/1/market")


def test_a_downloaded_game_gives_the_price_that_won(terminal):
    game = terminal.run("games --run 1 --save mine --json").json["games"][0]["id"]
    told = terminal.run(f"replay mine/server-game-{game}.json").out
    assert told.count("outbid all day at $0.80") == told.count("outbid all day") >= 8


def test_staff_download_every_record(terminal):
    staff = {"ARENA_TOKEN": "", "ARENA_ADMIN_TOKEN": ADMIN_TOKEN}
    assert "6 games on record" in terminal.run("games --run 1 --all --save all", **staff).out
    files = sorted((terminal.folder / "all").iterdir())
    assert [type(load_record(file)) for file in files] == [Record] * 6
    assert "give the stored scores" in terminal.run("replay --verify --market", files[0]).out
    assert "arena games --all --run 1" in terminal.run("games --run 1", ARENA_TOKEN=ADMIN_TOKEN).out
    assert "--all needs a staff token" in terminal.run("games --run 1 --all", code=1).err


@pytest.mark.parametrize(("limit", "value", "games"), [("MOST_GAMES", 4, 4), ("MOST_BYTES", 1, 1)])
def test_a_large_run_gives_a_fixed_sample(course, monkeypatch, limit, value, games):
    create(course, games=12)
    run = course.run()["id"]
    monkeypatch.setattr(reading, limit, value)
    first, again = (reading.work_out_market(course.arena.database, (choosing.Deals(run, 12, 6),)) for _ in range(2))
    assert first == again
    assert first.source == f"{'2 deals' if games > 1 else '1 deal'} (a fixed sample of {games} of 12 games)"


def test_games_that_were_kept_for_being_the_worst_do_not_count(course, monkeypatch):
    monkeypatch.setattr(scores, "WHOLE_GAMES_EACH", 3)
    create(course)
    run = course.run(minutes=0.05)["id"]
    assert len(course.get(f"/runs/{run}/games")) > 3
    assert course.get(f"/runs/{run}/market")["games"] == 3


def test_a_market_is_worked_out_once_and_one_at_a_time_for_each_person(course, monkeypatch):
    create(course, games=1)
    first, second = course.run()["id"], course.run()["id"]
    tokens = [course.entrant(f"s{number}") for number in range(5)]
    asked, go_on = [], threading.Event()

    def held(database, source):
        asked.append(source[0].run_id)
        go_on.wait(60)
        return reading.work_out_market(database, source)

    monkeypatch.setattr(cache, "work_out_market", held)
    with ThreadPoolExecutor(5) as pool:
        answers = [pool.submit(course.get, f"/runs/{first}/market", tokens[0])]
        until(lambda: asked)
        answers += [pool.submit(course.get, f"/runs/{first}/market", token) for token in tokens[1:]]
        status = refused(course, second, tokens[0])[0]
        go_on.set()
        assert (status, {answer.result()["run"] for answer in answers}) == (429, {first})
    for run in (second, first, second):
        course.get(f"/runs/{run}/market", tokens[0])
    assert asked == [first, second]


def test_the_newest_runs_with_the_same_settings_are_pooled(course, monkeypatch, tmp_path):
    def pooled():
        market = course.get("/competitions/c/market")
        return market["runs"], market["deals"]

    create(course, settings={"players": 3}, games=9)
    assert "no finished run yet" in course.request("GET", "/competitions/c/market", ADMIN_TOKEN).text
    first, _, again = (course.run(seed=seed)["id"] for seed in (1, 2, 2))
    course.run(seed=3, unranked=True)
    assert pooled() == ([again, first], 6)
    assert course.get(f"/runs/{again}/market")["deals"] == 3
    with Terminal(tmp_path, course.url, ARENA_TOKEN=ADMIN_TOKEN) as terminal:
        told = terminal.run("market").out
    assert f"2 runs up to run {again}: the market, from 6 deals" in told
    assert "Too few deals to rely on" in told and "% ±" in told
    assert "6 deals" in text(page(course, "/competitions/c/market"))
    assert 'competitions/c/market"' in page(course, "/competitions/c").text

    course.call("PATCH", "/competitions/c", json={"settings": {"reserve": 0.1}})
    other = course.run(seed=4)["id"]
    assert pooled() == ([other], 3)
    monkeypatch.setattr(choosing, "POOLED_DEALS", 4)
    newest = course.run(seed=5)["id"]
    assert pooled() == ([newest, other], 4)
    course.call("POST", f"/competitions/c/freeze?run={first}")
    assert pooled() == ([first], 3)


def test_the_market_never_describes_one_classmate(course):
    create(course, games=1)
    ann, bob = enter(course, "ann"), course.entrant("bob")
    alone = course.run()["id"]
    assert course.get(f"/runs/{alone}/market", ann)
    assert "just one agent" in refused(course, alone, bob)[1]
    enter(course, "cyd")
    pair = course.run()["id"]
    assert course.get(f"/runs/{pair}/market") == course.get(f"/runs/{pair}/market", bob)
    assert refused(course, pair, ann)[0] == 403
    pools = [course.get("/competitions/c/market", token)["runs"] for token in (ADMIN_TOKEN, ann, bob)]
    assert pools == [[pair, alone], [alone], [pair]]


def test_a_secret_table_stays_secret_and_hidden_moves_stay_hidden(course):
    table = 'options = ["up", "down"]\npayoffs = [[[7771, 7772], [7773, 7774]], [[7775, 7776], [7777, 7778]]]\n'
    fields = {"entry": "upload", "game_file": table + "costs = [0, 55.5]\n", "settings": {"rounds": 5}}
    course.create("c", "secret.toml", **fields)
    ann = course.entrant("ann")
    shown = json.dumps(course.get(f"/runs/{course.run()['id']}/market", ann))
    assert ("down" in shown, "777" in shown, "55.5" in shown) == (True, False, False)
    course.call("PATCH", "/competitions/c", json={"settings": {"information": "payoff"}})
    blind = course.run()["id"]
    assert course.get(f"/runs/{blind}/market")["rows"]["choices"]
    assert "information=payoff hides" in refused(course, blind, ann)[1]
    assert {page(course, f"/runs/{blind}/market{end}", ann).status_code for end in ("", ".svg", ".json")} == {403}
    assert course.request("GET", "/competitions/c/market", ann).status_code == 403


def test_only_a_finished_run_with_its_games_has_a_market(course):
    create(course, games=1)
    old = course.run()["id"]
    assert course.get(f"/runs/{old}/market")
    going = course.start(minutes=5)
    assert "only a finished run" in refused(course, going, ADMIN_TOKEN)[1]
    course.post("/prune", {"older_than_days": 0})
    assert "pruned" in refused(course, old, ADMIN_TOKEN)[1]
    assert "pruned" in course.request("GET", "/competitions/c/market", ADMIN_TOKEN).text


def test_a_courses_own_games(tmp_path):
    methods = """\
    def market_rows(self, games):
        assert self.settings.fails != "market", "in market"
        picks = [view["actions"][0] for outcomes in games for view in outcomes["shown"]]
        times = {pick: picks.count(pick) for pick in set(picks)}
        return {"picks": [{"pick": f"<b>{pick}", "times": n, "share": n / len(picks)} for pick, n in times.items()]}
    @staticmethod
    def draw_market_rows(rows, figure):
        figure.suptitle(f"drawn from {len(rows['picks'])} row")
"""
    with Terminal(tmp_path, "", ARENA_TOKEN=ADMIN_TOKEN) as terminal:
        (file := tmp_path / "pick.py").write_text(pick_game("pick") + methods)
        with server_process(tmp_path / "data", "--workers=1", ARENA_GAMES=f"{KUHN},{file}") as course:
            course.create("c", "pick", entry="upload", games=12)
            run = course.run()
            shown = page(course, "/runs/1/market")
            assert ["<b>1", str(2 * run["played"]), "1.00"] in table_rows(shown)
            assert ["<b>1", "0.00"] in table_rows(shown)
            assert "drawn from 1 row" in page(course, "/runs/1/market.svg").text
            assert "Pick" in terminal.run("market", ARENA_URL=course.url).out  # the tables need no game's code
            assert "arena get" in terminal.run("market --plot m.svg", code=2, ARENA_URL=course.url).err
            terminal.run("market --plot m.svg --game", file, ARENA_URL=course.url)

            course.call("PATCH", "/competitions/c", json={"settings": {"fails": "market"}})
            assert "the game pick failed: AssertionError" in refused(course, course.run()["id"], ADMIN_TOKEN)[1]

            course.create("poker", "kuhn-poker", entry="upload", games=1)
            run = course.run("poker")["id"]
            assert refused(course, run, ADMIN_TOKEN) == (404, "the game kuhn-poker has no market to show")
            assert "market" not in text(page(course, f"/runs/{run}"))


@pytest.mark.parametrize("release", sorted(RELEASES.iterdir()), ids=lambda path: path.name)
def test_runs_of_earlier_releases_have_markets(release, tmp_path):
    (tmp_path / "arena.db").write_bytes(gzip.decompress((release / "arena.db.gz").read_bytes()))
    with server_thread(tmp_path) as course:
        boards = [course.get(f"/competitions/{each['name']}/leaderboard") for each in course.get("/competitions")]
        markets = [course.get(f"/runs/{board['run']['id']}/market") for board in boards if board["run"]]
    assert {"adx-one-day", "adx-two-day", "adx-n-day", "matrix"} <= {each["kind"] for each in markets}
    assert all(each["sections"][0]["rows"] for each in markets)
