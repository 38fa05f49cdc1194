import pytest

from server.cli.student.laptop.progress import playing


@pytest.mark.parametrize(
    ("first", "each", "suggest", "said"),
    [(0.25, 0.25, True, 1), (0.15, 0.15, True, 0), (15, 0.01, True, 0), (0.25, 0.25, False, 0)],
    ids=["25 seconds", "15 seconds", "a slow import", "the flag was given"],
)
def test_a_long_job_mentions_workers_once(capsys, first, each, suggest, said):
    ends = [first + each * game for game in range(100)]
    with playing(suggest_workers=suggest, clock=lambda: ends[done - 1]) as advance:
        for done in range(1, 101):
            advance(done, 100)
    printed = capsys.readouterr()
    assert (printed.out, printed.err.count("--workers")) == ("", said)
