"""A setting that a competition's terms leave out while it is off."""

from playwright.sync_api import expect


def test_the_form_shows_it_off_until_it_is_set(course, ta):
    course.create("c", "rps")
    field = ta.locator('[name="settings.hidden_end"]')
    ta.goto("staff/competitions/c/settings")
    expect(field).to_have_value("False")
    course.call("PATCH", "/competitions/c", json={"settings": {"hidden_end": True}})
    ta.reload()
    expect(field).to_have_value("True")
    course.call("PATCH", "/competitions/c", json={"settings": {"hidden_end": False}})
    ta.reload()
    expect(field).to_have_value("False")
