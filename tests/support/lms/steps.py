"""What people do between an LMS and the server."""

import html
import json
import re

from tests.server.web.support.visitors import Visitor
from tests.support.lms.platform import TEACHER
from tests.support.servers import ADMIN_TOKEN


def form_of(page):
    """The address and the fields of the platform's page that posts itself."""
    fields = {name: html.unescape(value) for name, value in re.findall(r'name="(\w+)" value="([^"]*)"', page.text)}
    assert "id_token" in fields, page.text
    return html.unescape(re.search(r'action="([^"]*)"', page.text)[1]), fields


def signed_launch(browser, lms, member, *how, **more):
    """Click the link, and stop before the LMS's answer is posted."""
    return form_of(browser.post("/lti/login", data=lms.begin(member, *how, **more)))


def post_across_sites(browser, address, fields):
    """A post from another site carries no Lax cookie, but the page that it leads to gets them."""
    request = browser.build_request("POST", address, data=fields)
    request.headers.pop("cookie", None)
    return browser.send(request)


def signed_in_as(browser):
    """The login that the browser's session has, if any."""
    found = re.search(r"Signed in as ([^<]+)<", browser.get("/me").text)
    return found and found[1]


def launch(lms, member, *how, **more):
    """Click the link in a new browser. Returns who is signed in then, and the page."""
    with Visitor(lms.tool) as browser:
        page = post_across_sites(browser, *signed_launch(browser, lms, member, *how, **more))
        return signed_in_as(browser), page


def install(course, lms):
    """Give the LMS what the staff's page says that it asks for."""
    lms.tool = course.url
    if lms.kind == "canvas":
        with Visitor(course.url) as staff:
            staff.sign_in(ADMIN_TOKEN)
            pasted = re.search(r"<pre[^>]*>(.*?)</pre>", staff.get("/staff/lms").text, re.DOTALL)[1]
        lms.install(json.loads(html.unescape(pasted)))


def registration(lms):
    by_hand = {"issuer": lms.issuer, "auth_url": lms.url + lms.auth_path}
    by_hand |= {"token_url": lms.url + lms.token_path, "keys_url": lms.url + lms.keys_path}
    return {"client_id": lms.client_id, "deployment": lms.deployment} | ({lms.kind: lms.url} if lms.kind else by_hand)


def join(course, lms):
    """Set it all up, as far as a linked course. Returns its teacher."""
    install(course, lms)
    course.call("PUT", "/lms", json=registration(lms))
    launch(lms, teacher := lms.enrol("prof", TEACHER))
    course.call("PUT", "/lms/course", json={"course": lms.course_id})
    return teacher


def people(course):
    return {each["login"]: each for each in course.get("/people")}


def lab(course, name="lab", points=10):
    """One whose grades can be released, since it has a graded run."""
    course.create(name, "prisoners-dilemma", entry="upload", games=1)
    set_rubric(course, name, points)
    course.run(name)
    course.post(f"/competitions/{name}/freeze")


def set_rubric(course, name, points):
    rubric = f'parts = [{{name = "Write-up", points = {points}, rule = "marked"}}]'
    course.call("PATCH", f"/competitions/{name}/materials", json={"rubric": rubric})


def grade(course, name="lab", **points):
    """It changes only the draft."""
    for login, each in points.items():
        course.post(f"/competitions/{name}/grades/overrides", {"login": login, "points": each, "why": "by hand"})


def release(course, name="lab", **points):
    grade(course, name, **points)
    course.post(f"/competitions/{name}/grades/releases", {"logins": list(points)})
