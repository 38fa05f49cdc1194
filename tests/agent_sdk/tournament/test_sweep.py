"""In the prisoner's dilemma against one who always cooperates, cooperating earns 3 and defecting 5."""

import pytest

from agent_sdk import MatrixAgent, UsageError, compare, simulate, sweep
from sample_agents import RandomPlayer, Shading, Truthful

SHORT = {"settings": {"rounds": 4}, "games": 3, "seed": 1, "workers": 1}


class Early(MatrixAgent):
    last = "cooperate"

    def __init__(self, defections=0):
        self.defections = defections

    def get_action(self):
        return self.last if len(self.history) == 3 else int(len(self.history) < self.defections)


def test_every_combination_meets_the_field_and_not_the_others():
    swept = sweep(
        "prisoners-dilemma", Early, {"defections": [0, 2, 2], "last": ["cooperate", "defect"]}, [Early], **SHORT
    )
    assert [(row.name, row.mean, row.behind, row.games) for row in swept.standings] == [
        ("defections=2, last=defect", 4.5, 0, 6),
        ("defections=2, last=cooperate", 4, 0.5, 6),
        ("defections=0, last=defect", 3.5, 1, 6),
        ("defections=0, last=cooperate", 3, 1.5, 6),
    ]
    assert swept.best == {"defections": 2, "last": "defect"}
    assert (swept.confirmation.mean, swept.confirmation.ahead) == (4.5, 0.5)


@pytest.mark.parametrize("workers", [1, 2])
def test_a_class_attribute_is_set_however_it_is_read_and_only_in_the_swept_seat(workers):
    class Base(MatrixAgent):
        MOVE = "cooperate"

    class Mine(Base):
        def get_action(self):
            return [Base.MOVE, Mine.MOVE, type(self).MOVE, self.MOVE][len(self.history)]

    swept = sweep("prisoners-dilemma", Mine, {"MOVE": ["cooperate", "defect"]}, [Mine], **SHORT | {"workers": workers})
    assert [(row.name, row.mean) for row in swept.standings] == [("MOVE=defect", 5), ("MOVE=cooperate", 3)]
    assert (Mine.MOVE, swept.warnings) == ("cooperate", ())


def test_identical_play_is_warned_of_but_equal_scores_are_not(caplog):
    params = {"defections": [0, 1, 3, 4], "last": ["cooperate"]}
    (warning,) = sweep("prisoners-dilemma", Early, params, [Early], **SHORT).warnings
    assert "identical play in every game: defections=3, last=cooperate; defections=4, last=cooperate." in warning
    assert caplog.messages == [warning]
    params = {"defections": [0, 1], "last": ["cooperate", "defect"]}
    swept = sweep("prisoners-dilemma", Early, params, [Early], **SHORT)
    assert ([row.mean for row in swept.standings], swept.warnings) == ([4, 3.5, 3.5, 3], ())


def test_margins_are_paired_and_the_winner_plays_other_deals(tmp_path):
    field, size = [Truthful] * 9, {"games": 30, "seed": 1}
    swept = sweep("adx-two-day", Shading, {"share": [0.5, 0.7]}, field, **size)
    best, other = swept.standings
    paired = compare("adx-two-day", lambda: Shading(**other.params), lambda: Shading(**best.params), field, **size)
    assert (other.behind, other.behind_margin) == pytest.approx((paired.difference, paired.margin))
    assert best.mean == pytest.approx(paired.means[1]) != swept.confirmation.mean
    swept.plot(tmp_path / "chart.svg")
    assert "share" in (tmp_path / "chart.svg").read_text()


@pytest.mark.parametrize(
    ("params", "said"),
    [
        ({"defection": [1]}, "did you mean.*defections"),
        ({"defections": []}, "has no values"),
        ({}, "give a dict of lists"),
        ({"defections": range(100), "last": range(11)}, "1,100 combinations"),
    ],
)
def test_bad_parameters_are_named(params, said):
    with pytest.raises(UsageError, match=said):
        sweep("prisoners-dilemma", Early, params, [Early], **SHORT)


def test_fixed_seats_keep_each_agent_in_its_role():
    results = simulate("chicken", {"a": RandomPlayer, "b": RandomPlayer}, games=5, seed=1, fixed_seats=True)
    assert [record.agents for record in results.records] == [["a", "b"]] * 5
    assert len({record.seed for record in results.records}) == 5
    assert [(row["agent"], row["seat"]) for row in results.rows()] == [("a", 0), ("b", 1)] * 5
    assert all(row.games == 5 and row.margin for row in results.standings)
    with pytest.raises(UsageError, match="exactly one agent for each of the 2 seats"):
        simulate("chicken", [RandomPlayer] * 3, fixed_seats=True)
