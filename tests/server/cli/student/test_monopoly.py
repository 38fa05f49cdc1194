import csv
import json

import pytest

from tests.support.servers import arena


def test_scenarios_side_by_side_as_json_csv_and_a_chart(tmp_path):
    options = ["--scenario", "dice", "--scenario", "cards", "--games", 50, "--csv", "out.csv", "--plot", "out.png"]
    dice, cards = json.loads(arena("monopoly", *options, "--json", cwd=tmp_path).stdout)["scenarios"]
    assert (dice["name"], cards["name"]) == ("dice", "cards")
    jail = cards["fields"][10]
    assert (jail["field"], jail["name"], round(jail["exact"], 3)) == (11, "Jail", 6.210)
    assert sum(field["simulated"] for field in dice["fields"]) == pytest.approx(100)
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert (len(rows), float(rows[50]["simulated"])) == (80, jail["simulated"])
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("switches", ["--no-doubles", "--jail --cards", "--scenario jail --cards"])
def test_single_switches(tmp_path, switches):
    lines = arena("monopoly", *switches.split(), "--games", 5, cwd=tmp_path).stdout.splitlines()
    assert lines[0].startswith("jail+cards")
    assert next(line for line in lines if " Jail " in line).split()[-1] == "5.887"


def test_an_absurd_count_is_wrong_usage(tmp_path):
    result = arena("monopoly", "--rounds", 10**15, cwd=tmp_path)
    assert result.returncode == 2
    assert "from 1 to 1,000,000" in result.stderr
