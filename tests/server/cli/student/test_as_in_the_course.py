"""A student who tunes for the game that the course plays."""

from agent_sdk import OneDayAgent, load_record
from tests.support import uploads
from tests.support.live_agents import playing
from tests.support.uploads import needs_sandbox

SETTINGS = {"players": 3, "reserve": 0.25, "revenue": "sigmoid"}
KNOWS = 's = self.get_settings(); assert (s.players, s.reserve, s.revenue) == (3, 0.25, "sigmoid")'
SECRET = 'options = ["a", "b"]\npayoffs = [[[1, 1], [0, 0]], [[0, 0], [2, 2]]]'


@needs_sandbox
def test_from_the_competition_s_name_to_the_worst_game(terminal, course):
    course.create(entry="upload", games=6, settings=SETTINGS, limits={"cpu_seconds": 30, "wall_seconds": 90})
    me = {"ARENA_TOKEN": course.entrant("ann")}
    assert "arena test mine.py --competition c" in terminal.run("new --competition c mine.py").out
    assert "TwoDaysTwoCampaignsAgent" in (terminal.folder / "mine.py").read_text()
    terminal.write("knows", KNOWS)
    terminal.write("slow", "time.sleep(1.05)")  # too long only for both days together
    tested = terminal.run("test knows.py --competition c --games 1")
    assert "at the limits of c" in tested.out
    assert "your worst. Day 2, campaign" in tested.out and "How it went" in tested.out
    assert "reserve=0.25" in terminal.run("compare knows.py knows.py --competition c --games 3").err
    assert "plays adx-two-day, not rps" in terminal.run("simulate knows.py --competition c --game rps", code=2).err

    terminal.run("submit knows.py", **me)
    course.run()
    course.call("PATCH", "/competitions/c", json={"limits": {"wall_seconds": 2}})
    slow = terminal.run("simulate slow.py --competition c --games 1 --dealing independent", code=1)
    assert "limit of 2 s of waiting" in slow.err
    status = terminal.run("status", **me).out
    assert "reserve=0.25" in status and "wall_seconds=2" in status
    listed = terminal.run("games --save mine --json", **me).json["games"]
    scores = [each["score"] for each in listed]
    assert len(scores) == 6 and scores == sorted(scores)
    worst = f"mine/server-game-{listed[0]['id']}.json"
    view = load_record(terminal.folder / worst)
    assert view.scores[view.seat] == scores[0]
    assert {row["seat"] for row in view.rows()} == {view.seat}
    replayed = terminal.run(f"replay {worst} --agent knows.py").out
    assert "revenue=sigmoid" in replayed and "exactly as on record" in replayed
    assert "only their own seat" in terminal.run(f"replay {worst} --market", code=1).err


def test_a_live_agent_learns_of_settings_that_changed_after_it_connected(course):
    seen = []

    class Curious(OneDayAgent):
        def get_bid_bundle(self):
            seen.append(self.get_settings().reserve)

    uploads.create(course, entry="live", games=1)
    with playing(course.url, course.entrant("ann"), Curious):
        course.call("PATCH", "/competitions/c", json={"settings": {"reserve": 0.5}})
        course.run()
    assert seen == [0.5]


def test_a_secret_table_is_said_to_be_so(terminal, course):
    course.create(game="exam.toml", game_file=SECRET, settings={"rounds": 7})
    played = terminal.run("simulate grim --competition c --json")
    assert "The table of c is secret" in played.err
    assert played.json["players"][0]["rounds"] == 7


def test_a_stand_in_for_a_secret_table_gives_no_verdict(terminal, course):
    course.create(game="exam.toml", game_file=SECRET, settings={"rounds": 2})
    agent = "from agent_sdk import MatrixAgent\nclass Mine(MatrixAgent):\n    def get_action(self): return {}"
    (terminal.folder / "mine.py").write_text(agent.format("'b'"))
    told = terminal.run("test mine.py --competition c --games 1", code=1).out
    assert "accepted isn't known" in told and "rejected" not in told and "doesn't work" not in told
    (terminal.folder / "mine.py").write_text(agent.format("self.game.options[0]"))
    assert terminal.run("test mine.py --competition c --games 1 --json").json["trial"]["verdict"] is None


def test_a_sweep_of_a_file_and_the_market_of_its_game(terminal):
    terminal.write("mine", "bid = self.share", "share = 0\n    def get_bid_bundle(self, day)")
    swept = terminal.run("sweep mine.py --param share=0,0.8 --games 20 --seed 1 --plot sweep.png --json").json
    assert [row["name"] for row in swept["standings"]] == ["share=0.8", "share=0"]
    assert swept["confirmation"]["ahead"] > 0
    assert "it has share" in terminal.run("sweep mine.py --param bid=1", code=2).err
    terminal.run("simulate mine.py --games 1 --save games")
    assert "Short by" in terminal.run("replay games/game-0001.json --market --plot market.png").out
    assert {"sweep.png", "market.png"} <= set(terminal.files())


def test_agents_of_one_name_are_told_apart_in_every_table(terminal):
    for file in ("a.py", "b.py"):
        terminal.run(f"new rps {file}")
    lines = [line for line in terminal.run("simulate a.py b.py --game rps").out.splitlines() if "my-agent" in line]
    assert len(lines) >= 6
    assert all("my-agent (a.py)" in line or "my-agent (b.py)" in line for line in lines)
