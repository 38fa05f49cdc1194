"""Reading pages and sending their forms over plain HTTP."""

import html
import re

import httpx


def text(response):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", response.text)).split())


def table_rows(response):
    """The words of each row of a page's tables."""
    rows = re.findall(r"<tr\b.*?</tr>", response.text, re.DOTALL)
    return [html.unescape(re.sub(r"<[^>]*>", " ", row)).split() for row in rows]


def form_key(response):
    return re.search(r'name="form_key" value="(\w+)"', response.text)[1]


class Visitor(httpx.Client):
    def __init__(self, url):
        super().__init__(base_url=url, follow_redirects=True, timeout=60, trust_env=False, verify=False)
        self.key = None

    def sign_in(self, token, headers=None, **fields):
        data = {"form_key": form_key(self.get("/sign-in")), "token": token} | fields
        response = self.post("/sign-in", data=data, headers=headers)
        if response.is_success:
            self.key = form_key(response)
        return response

    def send_form(self, path, files=None, **fields):
        return self.post(path, data={"form_key": self.key} | fields, files=files)

    def confirm(self, question):
        """Say yes on the page that lists what a step will touch."""
        assert question.url.path == "/confirm", text(question)
        action = html.unescape(re.search(r'<form[^>]* action="./([^"]*)"', question.text)[1])
        return self.post(f"/{action}", data=dict(re.findall(r'name="(\w+)" value="([^"]*)"', question.text)))


def session_of(url, token):
    """The value for a session's cookie."""
    with Visitor(url) as visitor:
        assert visitor.sign_in(token).is_success
        return visitor.cookies["arena_session"]
