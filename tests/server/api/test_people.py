def roster(course, text):
    return course.request("POST", "/roster", json={"text": text, "filename": "r.csv"})


def works(course, token):
    return course.request("GET", "/me", token).is_success


def test_importing_again_adds_who_is_new_and_moves_the_rest(course):
    ann, bo = roster(course, "login,team\nann,Red\nbo,red\n").json()["entrants"]
    again = roster(course, "login,team\nANN,Blue\nbo,\ncy,RED\ndee,\n").json()
    assert [each["login"] for each in again["entrants"]] == ["cy", "dee"]
    assert again["existing"] == 2
    assert "the team changes for 1 student: ann" in again["notes"][0]
    blue, *red, alone = (course.get("/me", each["token"])["id"] for each in (ann, bo, *again["entrants"]))
    assert red == [red[0]] * 2
    assert len({blue, red[0], alone}) == 3


def test_a_bad_row_imports_nobody(course):
    refused = roster(course, "ann\nnot a login\nbo\n")
    assert refused.is_client_error
    assert "r.csv:2" in refused.text
    assert course.get("/people") == course.get("/log") == []


def test_tokens_are_reset_and_revoked_and_the_log_says_by_whom(course):
    ta, old = course.entrant("ta", staff=True), course.entrant("ann")
    assert works(course, old)
    new = course.post("/people/ANN/token", token=ta)["token"]
    assert (works(course, old), works(course, new)) == (False, True)
    course.call("DELETE", "/people/ann/token", ta)
    assert not works(course, new)
    assert roster(course, "ann").json()["entrants"] == []  # an import doesn't undo it
    course.call("DELETE", "/people/ta/token")
    assert course.request("GET", "/people", ta).status_code == 401
    assert [(each["login"], each["action"]) for each in reversed(course.get("/log"))] == [
        ("admin", "added the instructor ta"),
        ("admin", "added entrant ann"),
        ("ta", "reset the token of ann"),
        ("ta", "revoked the token of ann"),
        ("admin", "revoked the token of ta"),
    ]
