"""Steps in a browser."""

from playwright.sync_api import expect


def press(page, name, role="button"):
    with page.expect_navigation():
        page.get_by_role(role, name=name, exact=True).first.click()


def press_twice(page, name):
    """As a double click on a slow line does: the form is sent twice, and the browser shows the second answer."""
    button = page.get_by_role("button", name=name, exact=True).first
    with page.expect_navigation():
        button.evaluate("""button => {
            const form = button.form, action = button.getAttribute("formaction") ?? form.getAttribute("action");
            return fetch(action, {method: "POST", body: new FormData(form, button), redirect: "manual"})
                .then(() => setTimeout(() => button.click()));
        }""")


def stop_clock(page):
    """The pages that it opens from now on update only when the test calls `page.clock.fast_forward`."""
    page.clock.install(time="2030-01-01")
    page.clock.pause_at("2030-01-02")


def sign_in(page, token):
    page.goto("sign-in")
    page.get_by_label("Token").first.fill(token)
    press(page, "Sign in")


def choose(page, field, filename, content):
    data = content.encode() if isinstance(content, str) else content
    page.locator(f"[name='{field}']").first.set_input_files(
        {"name": filename, "mimeType": "text/plain", "buffer": data}
    )


def upload(page, code):
    choose(page, "files", "mine.py", code)
    press(page, "Upload")


def fill(page, values):
    for name, value in values.items():
        page.locator(f"[name='{name}']").first.fill(value)


def says(page, *texts):
    for words in texts:
        expect(page.locator("main")).to_contain_text(words)


def mistakes(page):
    """The words beside each field that is marked."""
    marked = page.locator("[aria-invalid]")
    return dict(marked.evaluate_all("all => all.map(one => [one.name, one.nextElementSibling.textContent])"))
