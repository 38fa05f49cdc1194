"""A launch in a real browser, from a frame in the LMS's own site."""

from playwright.sync_api import expect

from tests.support.lms.canvas import Canvas
from tests.support.lms.steps import join


def test_a_launch_in_a_frame_signs_in_a_new_window(course, browser):
    with Canvas() as lms, browser.new_context() as context:
        join(course, lms)
        page, ann = context.new_page(), lms.enrol("ann")
        page.goto(f"{lms.url}/course/{ann.id}")
        with context.expect_page() as opened:
            page.frame_locator("iframe").get_by_role("link", name="Open AdX Arena").click()
        expect(opened.value.get_by_text("Signed in as ann")).to_be_visible()
        assert opened.value.url == f"{course.url}/me" and opened.value.evaluate("window.opener") is None

        lms.client_id = "2"
        page.reload()
        expect(page.frame_locator("iframe").get_by_text("tell the course's staff")).to_be_visible()
