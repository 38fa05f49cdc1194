"""The rules page of a built-in game."""

from tests.server.web.support.visitors import text


def test_the_page_has_the_docs_text_and_the_competitions_own_figures(course, visit):
    course.create("ads", "adx-two-day", settings={"users": 5000, "reserve": 0.25})
    course.create("open", "chicken")
    course.create("hidden", "mine.txt", game_file="2 2\n7101 7102\n7103 7104\n7201 7202\n7203 7204")
    ads, public, hidden = (visit().get(f"/competitions/{name}/rules") for name in ("ads", "open", "hidden"))
    assert '<h3 id="quality-score">Quality score</h3>' in ads.text
    assert ".md" not in ads.text
    assert "MALE_YOUNG_LOW_INCOME 918" in text(ads)  # half of 1,836
    assert "reserve 0.25" in text(ads)
    assert "continue 1, -1 -5, -5" in text(public)
    assert all("Your score is your mean" in text(page) for page in (public, hidden))
    assert "table is secret" in text(hidden)
    assert "7101" not in hidden.text
