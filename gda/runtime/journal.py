"""The journal: rows that outlast a crash, in SQLite, for one agent on one broker."""

from __future__ import annotations

import os
import sqlite3
import zlib
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote

import orjson

from gda.cycle.memory.parts import Rows
from gda.errors import GdaError, InputError
from gda.runtime.broker import Broker

FORMAT = 1
_MARK = 0x67646121
_SLACK = 256 * 1024
"""Changes are folded into one snapshot once they outweigh it by this many bytes."""
_SETTINGS = """
    PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
    PRAGMA cache_size = -64; PRAGMA wal_autocheckpoint = 128; PRAGMA journal_size_limit = 1048576;
"""
_SCHEMA = f"""
    BEGIN; PRAGMA application_id = {_MARK}; PRAGMA user_version = {FORMAT};
    CREATE TABLE commits (number INTEGER PRIMARY KEY, changes BLOB NOT NULL, crc INTEGER NOT NULL);
    COMMIT;
"""
_LOOPBACK = "127.0.0.1", "::1"
_OVER = b"", b"finished"
_INSERT = "INSERT INTO commits VALUES (?, ?, ?)"


def default_folder() -> Path:
    base = os.environ.get("XDG_STATE_HOME") or os.environ.get("LOCALAPPDATA")
    return Path(base or "~/.local/state", "gda")


def place_of(robot: object) -> str:
    """What tells one robot's journal from another's, under one name."""
    if not isinstance(robot, Broker):
        return type(robot).__name__.lower()
    return f"{'localhost' if robot.host in _LOOPBACK else robot.host}_{robot.port}"


class Journal:
    """`place` names the broker. With `fresh`, what an earlier run left is discarded.

    SQLite takes a damaged log for a shorter one, and an agent that trusted it would do things
    again. So each commit has a checksum, and the latest's number is noted in a file beside it.
    """

    def __init__(self, folder: str | Path, name: str, place: str, fresh: bool = False) -> None:
        self._prefix = f"{_spelt(name)}@"
        self._number = self._size = self._snapshot = 0
        try:
            self.path = Path(folder).expanduser() / f"{self._prefix}{_spelt(place)}.sqlite"
            self._tally_path = self.path.with_suffix(".tally")
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._stored = self._open(fresh)
        except (OSError, RuntimeError, sqlite3.Error) as error:
            why = "it is not a folder" if isinstance(error, FileExistsError) else _cause(error)
            advice = "name another folder with --state, or keep none with --no-state"
            raise GdaError(f"{folder}: cannot keep the agent's state: {why}; {advice}") from None

    def take_stored(self) -> Rows:
        """What the last run left. The first `write` replaces it."""
        stored, self._stored = self._stored, {}
        return stored

    def write(self, rows: Rows) -> None:
        """One transaction, which is on the disk when this returns."""
        try:
            if self._snapshot:
                self._size += self._insert(rows)
                self._number += 1
            else:
                self._replace(_merged({}, rows))
        except (sqlite3.Error, orjson.JSONEncodeError) as error:
            raise self._unwritable(error) from None
        self._note(b"finished" if "run" in rows and rows["run"]["finished"] else b"under way")

    def note_halt(self) -> None:
        """For when `write` has failed. A few bytes written over others need no room on the disk."""
        self._note(b"halted")
        with suppress(OSError):
            os.fsync(self._tally.fileno())

    @property
    def is_long(self) -> bool:
        return self._size > 2 * self._snapshot + _SLACK

    def compact(self) -> None:
        try:
            self._replace(self._read()[0])
        except (sqlite3.Error, _Unusable) as error:
            raise self._unwritable(error) from None

    def elsewhere(self) -> list[str]:
        """The other brokers on which a run under this name is unfinished."""
        found = []
        for path in sorted(self.path.parent.glob(f"{self._prefix}*.tally")):
            with suppress(OSError):
                if path != self._tally_path and path.read_bytes()[16:].strip() not in _OVER:
                    found.append(unquote(path.stem.removeprefix(self._prefix)))
        return found

    def close(self) -> None:
        self._tally.close()
        self._db.close()

    def _open(self, fresh: bool) -> Rows:
        self._tally_path.touch(0o600)
        try:
            rows = self._connect()
        except _Unusable as problem:
            if not fresh:
                advice = "to go on without it, check what the robot has done and start with --fresh"
                raise InputError(f"{self.path}: {problem}; {advice}") from None
            for path in self.path, self.path.with_suffix(".sqlite-wal"):
                with suppress(FileNotFoundError):
                    path.replace(f"{path}.unread")
            rows = self._connect()
        if rows and b"halted" in self._tally_path.read_bytes():
            rows["mode"]["halts"]["the journal"] = (
                "it halted or was paused when its disk had failed"
            )
        self._tally = self._tally_path.open("r+b" if rows else "wb", buffering=0)
        return {} if fresh else rows

    def _connect(self) -> Rows:
        existed = self.path.exists()
        if not existed:
            self.path.touch(0o600)
        self._db = sqlite3.connect(self.path, timeout=0, isolation_level=None)
        try:
            try:
                return self._check(existed)
            except sqlite3.Error as error:
                raise self._explained(error) from None
        except BaseException:
            self._db.close()
            raise

    def _check(self, existed: bool) -> Rows:
        db = self._db
        db.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT;")
        mark, version, tables = (
            db.execute(f"PRAGMA {key}").fetchone()[0]
            for key in ("application_id", "user_version", "schema_version")
        )
        if tables and mark != _MARK:
            raise _Unusable("this is not a journal of gda's")
        if version > FORMAT:
            raise _Unusable(f"the journal is in format {version}, which needs a newer gda")
        db.executescript(_SETTINGS + ("" if tables else _SCHEMA))
        rows, self._number = self._read()
        if existed and self._number < self._noted():
            raise _Unusable("the journal is damaged: its latest commits are missing")
        return rows

    def _explained(self, error: sqlite3.Error) -> Exception:
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
        if code == sqlite3.SQLITE_BUSY:
            advice = "stop it first, or give this one another name"
            return InputError(f"{self.path}: another agent is running on this state; {advice}")
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
            return _Unusable(f"the journal is damaged: {error}")
        return error

    def _read(self) -> tuple[Rows, int]:
        """With the number of the latest commit."""
        rows, latest = Rows(), 0
        for number, changes, crc in self._db.execute("SELECT * FROM commits ORDER BY number"):
            follows = number == latest + 1 or not latest
            if not (follows and type(changes) is bytes and crc == zlib.crc32(changes, number)):
                raise _Unusable(f"the journal is damaged at commit {number}")
            rows, latest = _merged(rows, orjson.loads(changes)), number
            if "run" not in rows:
                raise _Unusable("the journal is damaged: its beginning is missing")
        return rows, latest

    def _insert(self, rows: Rows) -> int:
        changes, number = orjson.dumps(rows), self._number + 1
        self._db.execute(_INSERT, (number, changes, zlib.crc32(changes, number)))
        return len(changes)

    def _replace(self, rows: Rows) -> None:
        self._db.execute("BEGIN")
        with self._db:
            self._db.execute("DELETE FROM commits")
            size = self._insert(rows)
        self._number, self._size, self._snapshot = self._number + 1, size, size

    def _note(self, status: bytes) -> None:
        """It may lag behind the journal, so it is not synced, and a commit stands without it."""
        with suppress(OSError):
            self._tally.seek(0)
            self._tally.write(b"%15d %-10s\n" % (self._number, status))

    def _noted(self) -> int:
        try:
            return int(self._tally_path.read_bytes()[:15])
        except ValueError:
            return 0

    def _unwritable(self, error: Exception) -> GdaError:
        return GdaError(f"{self.path}: cannot write the journal, so the agent stopped: {error}")


class _Unusable(Exception):
    pass


def _cause(error: Exception) -> str:
    return str(error.strerror if isinstance(error, OSError) else error).rstrip(".")


def _merged(rows: Rows, changes: Rows) -> Rows:
    """The row that changed last comes last."""
    for key, row in changes.items():
        rows.pop(key, None)
        if row is not None:
            rows[key] = row
    return rows


def _spelt(text: str) -> str:
    """As part of a file's name."""
    safe = quote(text, safe="")
    return safe if len(safe) <= 100 else f"{safe[:90]}-{zlib.crc32(text.encode()):08x}"
