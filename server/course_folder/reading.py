"""From a course's folder, or a zip of it, to its labs. No code in it is run."""

import io
import posixpath
import tomllib
import zipfile
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any, NamedTuple, TypeVar

from pydantic import ValidationError

from agent_sdk.agents.finding import MAIN, split_class
from agent_sdk.core.documents.files import decode, logger
from agent_sdk.core.errors import ArenaError, UsageError, suggestion
from agent_sdk.core.text import count, one_line, printable, show
from agent_sdk.games.registry import GAME_FILE_BYTES, is_code
from server.course.calendar.slots import check_zone
from server.course.competitions import NAME
from server.course.materials.attaching import check_files
from server.course.uploads.archives import Upload
from server.course_folder.sources import COURSE_FILE, MAX_COURSE_BYTES, MAX_COURSE_FILES, Folder, Source, Zip
from server.markup.handouts import Handout
from server.sandbox import archive
from server.wire.competitions import OPTIONS, Limits, NewCompetition
from server.wire.materials import MAX_CHARACTERS, MAX_FILE_BYTES, MAX_FILES, AttachedFile
from server.wire.rubric import read_rubric

T = TypeVar("T")

MAX_LABS = 100
MAX_BASELINES = 20
_MAX_MISTAKES = 200
_TOP_KEYS = ("timezone", "defaults", "labs")
_REQUEST_KEYS = (*OPTIONS, "closed", "settings", "limits")
_LAB_KEYS = ("game", *_REQUEST_KEYS, "handout", "starter", "rubric", "baselines", "files")
_SIZES = {"games", "minutes"}
HOW_TO_INSTALL = (
    "the server's operator lists its file in ARENA_GAMES, or installs its package, and starts the server again"
)


class Mistake(NamedTuple):
    file: str
    key: str
    """In `course.toml`: the key that is wrong, or that names the file."""
    message: str

    def __str__(self) -> str:
        return printable(": ".join(filter(None, self)))


@dataclass(frozen=True)
class Lab:
    request: NewCompetition
    handout: Handout | None
    starter: str | None
    rubric: str | None
    """In TOML."""
    baselines: dict[str, Upload]
    files: dict[str, bytes]
    """By the names that students get. The handout has those that it links to."""
    places: dict[str, tuple[str, str]]
    """By a key such as `deadline` or `baselines.steady`: the file and the full key at which to report a mistake."""

    def mistake(self, key: str, message: str) -> Mistake:
        return Mistake(*self.places.get(key, (COURSE_FILE, f"labs.{self.request.name}.{key}".rstrip("."))), message)


@dataclass(frozen=True)
class CourseFolder:
    labs: dict[str, Lab]
    files: dict[str, bytes]
    """`course.toml`, the files that it names and those that its handouts link to, by their paths from the root."""


class _PastTheLimit(Exception):
    """Nothing more is read."""


def _table(given: Any) -> dict[str, Any]:
    if not isinstance(given, dict):
        raise UsageError(f"this must be a table of keys and values, not {show(given)}")
    return given


def _path(given: Any) -> str:
    if not isinstance(given, str) or not given or printable(given) != given:
        raise UsageError(f"this must be a file's path, in quotes, not {show(given)}")
    path = posixpath.normpath(given.replace("\\", "/"))
    if PureWindowsPath(path).anchor or path.split("/")[0] in (".", ".."):
        raise UsageError(f"{show(given)} is not inside the course's folder; give its path from {COURSE_FILE}")
    return path


def parse_course_file(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"it is not valid TOML: {error}") from None
    except (RecursionError, ValueError):
        raise UsageError("it is nested too deeply, or has too long a number") from None


class _Reader:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._bytes_read = 0
        self.files: dict[str, bytes] = {}
        self.mistakes: list[Mistake] = []

    def note(self, file: str, key: str, message: str) -> None:
        if (mistake := Mistake(file, one_line(key, 200), message)) not in self.mistakes:  # a default's is told once
            self.mistakes.append(mistake)
        if len(self.mistakes) >= _MAX_MISTAKES:
            raise _PastTheLimit("the rest was not read, after so many mistakes")

    @contextmanager
    def at(self, key: str, file: str = COURSE_FILE) -> Iterator[None]:
        """A mistake ends the block, and is noted."""
        try:
            yield
        except ArenaError as error:
            self.note(file, key, str(error))

    def spend(self, size: int) -> None:
        """A file counts each time that it is used, since each lab stores its own copy."""
        self._bytes_read += size
        if self._bytes_read > MAX_COURSE_BYTES or len(self.files) > MAX_COURSE_FILES:
            raise _PastTheLimit(f"a course may have {MAX_COURSE_FILES:,} files, with {MAX_COURSE_BYTES / 1e6:g} MB")

    def find(self, path: str, limit: int) -> bytes | None:
        if (content := self._source.read(path, limit + 1)) is None:
            return None
        self.files[path] = content
        self.spend(len(content))
        if len(content) > limit:
            raise UsageError(f"{show(path)} is larger than the limit of {limit / 1e6:g} MB")
        return content

    def file(self, path: str, limit: int) -> bytes:
        if (content := self.find(path, limit)) is None:
            raise UsageError(f"there is no file {show(path)} in the course's folder")
        return content

    def text(self, path: str, limit: int = MAX_CHARACTERS) -> str:
        if not (text := decode(content, path, logger.warning) if (content := self.file(path, limit)) else "").strip():
            raise UsageError(f"{show(path)} is empty")
        return text

    def known(self, given: Any, keys: Collection[str], where: str) -> dict[str, Any]:
        with self.at(where):
            for key in _table(given):
                if key not in keys:
                    hint = suggestion(key[:100], keys) or f"; the keys are {', '.join(keys)}"
                    hint = " here; move it under [defaults] or a lab" if not where and key in _LAB_KEYS else hint
                    self.note(COURSE_FILE, f"{where}.{key}".lstrip("."), f"there is no key {show(key)}{hint}")
            return {key: value for key, value in given.items() if key in keys}
        return {}

    def section(self, given: Any, where: str) -> dict[str, tuple[Any, str]]:
        """Each value with its full key. A setting or a limit has a key of its own, such as `limits.cpu_seconds`."""
        values = self.known(given, _LAB_KEYS, where)
        limits = self.known(values.pop("limits", {}), Limits.model_fields, f"{where}.limits")
        values |= {f"limits.{key}": value for key, value in limits.items()}
        with self.at(f"{where}.settings"):
            values |= {f"settings.{key}": value for key, value in _table(values.pop("settings", {})).items()}
        return {key: (value, f"{where}.{key}") for key, value in values.items()}

    def labs(self) -> dict[str, Lab]:
        with self.at(""):
            top = self.known(parse_course_file(self.text(COURSE_FILE)), _TOP_KEYS, "")
            defaults: dict[str, tuple[Any, str]] = {"timezone": (top.get("timezone", "UTC"), "timezone")}
            defaults |= self.section(top.get("defaults", {}), "defaults")
            with self.at("labs"):
                if len(_table(top.get("labs", {}))) > MAX_LABS:
                    raise UsageError(f"a course may have {MAX_LABS} labs")
                return {name: self._lab(name, given, defaults) for name, given in top.get("labs", {}).items()}
        return {}

    def _lab(self, name: str, given: Any, defaults: Mapping[str, tuple[Any, str]]) -> Lab:
        where = f"labs.{name}"
        if not NAME.fullmatch(name):
            self.note(COURSE_FILE, where, f"{show(name)} can't name a lab: use up to 64 letters, digits and - _ .")
        own = self.section(given, where)
        # A lab's own size wins, whether it is in games or in minutes.
        inherited = {key: each for key, each in defaults.items() if not (key in _SIZES and _SIZES & own.keys())}
        return _LabReader(self, name, inherited | own).lab()

    def agent(self, path: str, class_name: str | None) -> Upload:
        main = MAIN
        if path.lower().endswith(".zip"):
            files = archive.unpack(self.file(path, archive.MAX_BYTES))
            self.spend(sum(map(len, files.values())))
        elif is_code(path):
            main = posixpath.basename(path)
            files = {main: self.file(path, archive.MAX_BYTES)}
        elif not (files := {name: self.file(f"{path}/{name}", archive.MAX_BYTES) for name in self._source.below(path)}):
            raise UsageError(f"there is no .py file, zip or folder with files at {show(path)} in the course's folder")
        return Upload.read(archive.pack(files), f"{main}:{class_name or ''}")


class _LabReader:
    """What is wrong is noted and left out, so that the rest can still be checked."""

    def __init__(self, course: _Reader, name: str, given: Mapping[str, tuple[Any, str]]) -> None:
        self._course, self._name = course, name
        self._values = {key: value for key, (value, _) in given.items()}
        self._places = {key: (COURSE_FILE, full) for key, (_, full) in given.items()}

    def _key(self, key: str) -> str:
        return self._places[key][1] if key in self._places else f"labs.{self._name}.{key}"

    def _game(self) -> dict[str, str]:
        with self._course.at(self._key("game")):
            if not isinstance(game := self._values.get("game"), str):
                raise UsageError('name its game in quotes, such as "adx-two-day"; `arena game list` shows them')
            if is_code(game):
                raise UsageError(f"give the game's id, since a server takes no game's code: {HOW_TO_INSTALL}")
            if not {".", "/", "\\"} & set(game):
                return {"game": game}
            path = _path(game)
            return {"game": posixpath.basename(path), "game_file": self._course.text(path, GAME_FILE_BYTES)}
        return {}

    def _request(self) -> NewCompetition:
        body: dict[str, Any] = {"name": self._name, "entry": "upload", "opens": "never", "settings": {}, "limits": {}}
        for key, value in self._values.items():
            table, dot, inner = key.partition(".")
            if table in _REQUEST_KEYS:
                (body[table] if dot else body)[inner if dot else key] = value
        if isinstance(body["timezone"], str):
            with self._course.at(self._key("timezone")):
                body["timezone"] = check_zone(body.pop("timezone").strip())
        body |= self._game()
        try:
            return NewCompetition.model_validate(body)
        except ValidationError as invalid:
            for error in invalid.errors():
                steps = [str(step) for step in error["loc"][: 2 if error["loc"][0] == "limits" else 1]]
                words = error["msg"].removeprefix("Value error, ").replace("Input should", "this must")
                self._course.note(COURSE_FILE, self._key(".".join(steps)), words)
                (body["limits"] if len(steps) > 1 else body).pop(steps[-1], None)
        return NewCompetition.model_validate(body)

    def _part(self, key: str, read: Callable[[str], T]) -> T | None:
        if key in self._values:
            with self._course.at(self._key(key)):
                path = _path(self._values[key])
                self._places[key] = (path, self._key(key))
                return read(path)
        return None

    def _handout(self, path: str) -> Handout:
        def beside(linked: str) -> bytes | None:
            with self._course.at(self._key("handout"), path):
                return self._course.find(posixpath.join(posixpath.dirname(path), linked), MAX_FILE_BYTES)
            return None

        if not (content := self._course.file(path, MAX_FILE_BYTES)).strip():
            raise UsageError(f"{show(path)} is empty")
        return Handout.of(path, content, beside, logger.warning)

    def _rubric(self, path: str) -> str | None:
        text = self._course.text(path)
        with self._course.at(self._key("rubric"), path):
            read_rubric(text)
            return text
        return None

    def _baseline(self, key: str, given: Any) -> Upload:
        name, class_name = split_class(given) if isinstance(given, str) else (given, None)
        self._places[key] = (_path(name), self._key(key))
        return self._course.agent(_path(name), class_name)

    def _baselines(self) -> dict[str, Upload]:
        found: dict[str, Upload] = {}
        with self._course.at(where := self._key("baselines")):
            if len(given := _table(self._values.get("baselines", {}))) > MAX_BASELINES:
                raise UsageError(f"a lab may have {MAX_BASELINES} baselines")
            for name, reference in given.items():
                self._places[f"baselines.{name}"] = (COURSE_FILE, f"{where}.{name}")
                with self._course.at(f"{where}.{name}"):
                    if not name or one_line(name) != name:
                        raise UsageError(f"{show(name)} can't name a baseline: use a few plain words")
                    if name.casefold() in map(str.casefold, found):
                        raise UsageError("another baseline has this name, but for letter case")
                    found[name] = self._baseline(f"baselines.{name}", reference)
        return found

    def _files(self, handout: Handout | None) -> dict[str, bytes]:
        home = PurePosixPath(self._places.get("handout", (COURSE_FILE,))[0]).parent
        at, found = partial(self._course.at, self._key("files")), list[tuple[str, bytes]]()
        with at():
            if not isinstance(given := self._values.get("files", []), list) or len(given) > MAX_FILES:
                raise UsageError(f'this must be a list of up to {MAX_FILES} paths, such as ["lab9/prices.csv"]')
            for each in given:
                with at():
                    path = PurePosixPath(_path(each))
                    name = str(path.relative_to(home)) if handout and home in path.parents else path.name
                    found.append((name, self._course.file(str(path), MAX_FILE_BYTES)))
            check_files(
                [
                    AttachedFile(path=name, size=len(content), digest=sha256(content).hexdigest(), linked=False)
                    for name, content in [*(handout.files.items() if handout else ()), *found]
                ]
            )
        return dict(found)

    def lab(self) -> Lab:
        request, handout = self._request(), self._part("handout", self._handout)
        starter, rubric = self._part("starter", self._course.text), self._part("rubric", self._rubric)
        return Lab(request, handout, starter, rubric, self._baselines(), self._files(handout), self._places)


def survey(source: Source) -> tuple[CourseFolder, list[Mistake]]:
    """All that can be read, and what is wrong with the rest. A course with mistakes must never be applied."""
    reader = _Reader(source)
    try:
        return CourseFolder(reader.labs(), reader.files), reader.mistakes
    except _PastTheLimit as limit:
        return CourseFolder({}, {}), [*reader.mistakes, Mistake(COURSE_FILE, "", str(limit))]


def refuse(mistakes: Collection[Mistake]) -> None:
    if mistakes:
        raise UsageError("\n  ".join([f"the course has {count(len(mistakes), 'mistake')}:", *map(str, mistakes)]))


def _whole(source: Source) -> CourseFolder:
    folder, mistakes = survey(source)
    refuse(mistakes)
    return folder


def folder_at(root: Path) -> Folder:
    if not (root / COURSE_FILE).is_file():
        raise UsageError(f"{root} is not a folder with a {COURSE_FILE}; `arena course new` writes one")
    return Folder(root)


def read_course(root: Path) -> CourseFolder:
    return _whole(folder_at(root))


def read_course_zip(content: bytes) -> CourseFolder:
    return _whole(Zip(content))


def pack_course(folder: CourseFolder) -> bytes:
    """The same files always give the same bytes."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as zipped:
        for path in sorted(folder.files):
            zipped.writestr(zipfile.ZipInfo(path), folder.files[path], zipfile.ZIP_DEFLATED)
    return packed.getvalue()
