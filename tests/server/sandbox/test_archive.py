import io
import random
import stat
import struct
import zipfile

import pytest

from server.sandbox.archive import BadArchive, gather, pack, unpack

CLUTTER = [".env", ".git/config", "__pycache__/a.pyc", "old.pyc", "env/pyvenv.cfg", "env/lib/a.py", "__MACOSX/a"]


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def test_clutter_is_left_out_of_a_folder_and_of_a_zip(tmp_path):
    wanted = {"agent.py": b"code", "data/größe.csv": b"1,2"}
    files = wanted | dict.fromkeys(CLUTTER, b"x")
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    assert gather(tmp_path) == unpack(zipped(files)) == unpack(pack(wanted)) == wanted


def test_the_same_files_give_the_same_bytes():
    assert pack({"a": b"1", "b": b"2"}) == pack({"b": b"2", "a": b"1"})


@pytest.mark.parametrize("name", ["../a.py", "a/../../b.py", "/a.py", "..\\a.py", "C:/a.py", "./../a.py"])
def test_a_path_cannot_leave_the_folder(name):
    with pytest.raises(BadArchive, match="leaves the submission's folder"):
        unpack(zipped({name: b""}))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (zipped({"a\x1b.py": b""}), "control characters"),
        (zipped({"a" * 241: b""}), "too long"),
        (zipped({"a": b"", "./a": b""}), "twice"),
        (zipped({"a": b"", "a/b": b""}), "also a file"),
        (zipped({"a": b"x"}, zipfile.ZIP_BZIP2), "plain zip"),
        (b"print('not a zip')", "not a readable zip"),
    ],
    ids=range(6),
)
def test_an_odd_zip_is_refused(content, words):
    with pytest.raises(BadArchive, match=words):
        unpack(content)


@pytest.mark.parametrize("target", ["file", "folder", "nothing"])
def test_a_link_in_a_folder_is_refused(tmp_path, target):
    (tmp_path / "file").touch()
    (tmp_path / "folder").mkdir()
    (tmp_path / "link").symlink_to(target)
    with pytest.raises(BadArchive, match="link is a link"):
        gather(tmp_path)


def test_a_link_in_a_zip_is_refused():
    link = zipfile.ZipInfo("link")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    with pytest.raises(BadArchive, match="link is a link"):
        unpack(zipped({link: b"../elsewhere"}))


@pytest.mark.parametrize(("count", "size", "words"), [(500, 1, "500 files"), (2, 10_000_000, "20 MB")])
def test_a_limit_can_be_reached_but_not_passed(tmp_path, count, size, words):
    files = {str(number): bytes(size) for number in range(count)}
    assert unpack(pack(files)) == files
    files["more"] = b"x"
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    for attempt in (lambda: pack(files), lambda: unpack(zipped(files)), lambda: gather(tmp_path)):
        with pytest.raises(BadArchive, match=words):
            attempt()


def test_a_bomb_that_understates_its_size_is_refused():
    bomb = zipped({"a": bytes(21_000_000)}).replace(struct.pack("<I", 21_000_000), struct.pack("<I", 10))
    with pytest.raises(BadArchive, match="not a readable zip"):
        unpack(bomb)


def test_a_damaged_zip_is_read_or_refused_in_words():
    chance, whole, refused = random.Random(0), pack({"agent.py": b"code" * 9, "é/b": b"data"}), 0
    for _ in range(3000):
        damaged = bytearray(whole)
        for _ in range(3):
            damaged[chance.randrange(len(whole))] = chance.randrange(256)
        try:
            assert set(unpack(bytes(damaged)).values()) <= {b"code" * 9, b"data", b""}
        except BadArchive:
            refused += 1
    assert refused > 1000
