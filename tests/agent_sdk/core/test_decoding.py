import pytest

from agent_sdk.core.documents.files import decode, read_text
from agent_sdk.core.errors import UsageError

NAMES = {
    "cp1250": ["Łucja Wąsik", "Paweł Wiśniewski", "Bożena Dąbrowska"],
    "cp1251": ["Иван Кузнецов", "Мария Смирнова", "Ольга Попова"],
    "cp1252": ["José García", "François Lefèvre", "Jürgen Müller", "João Gonçalves", "Søren Åberg"],
    "cp1254": ["Ayşe Yılmaz", "Çağla Doğan", "İbrahim Öztürk"],  # noqa: RUF001
    "gbk": ["王秀英", "张建华", "刘晓明"],
}


def roster(encoding):
    return "login,name\r\n" + "".join(f"s{at},{name}\r\n" for at, name in enumerate(NAMES[encoding] * 10))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text", ["", "Zoë", "a\fb", "login,email\r\nann,ann+cs1440@uni.edu\r\n", "2;2\r\n\u20133;;\r\n", "1 -1\n+2 0\n"]
)
def test_unicode_is_read_with_no_note(text, encoding):
    notes = []
    assert (decode(text.encode(encoding), "r.csv", notes.append), notes) == (text, [])


def test_an_accent_at_the_end_of_a_long_file_counts():
    text = "ann,Ann Lee\n" * 30_000 + "zoe,Zoë\n"
    assert decode(text.encode(), "r.csv", pytest.fail) == text


@pytest.mark.parametrize("encoding", NAMES)
def test_a_roster_in_a_code_page_is_read_with_a_note(encoding):
    notes = []
    assert decode(roster(encoding).encode(encoding), "r.csv", notes.append) == roster(encoding)
    assert [note.startswith("r.csv is not Unicode, so it was read as ") for note in notes] == [True]


def test_a_file_on_disk_has_its_note_logged(tmp_path, caplog):
    (tmp_path / "100%.csv").write_bytes(roster("cp1251").encode("cp1251"))
    assert read_text(tmp_path / "100%.csv", 10_000) == roster("cp1251")
    assert "100%.csv is not Unicode, so it was read as Windows-1251" in caplog.text


@pytest.mark.parametrize(
    ("data", "advice"),
    [(b"PK\x03\x04\x14\0", "export it as CSV"), (b"a\0n\0n\0", "save it as UTF-8"), (b"\xff\xfea", "damaged")],
)
def test_what_is_not_text_gets_advice(data, advice):
    with pytest.raises(UsageError, match=advice):
        decode(data, "r.xlsx", pytest.fail)
