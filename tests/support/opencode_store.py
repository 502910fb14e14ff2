"""Writing chats as OpenCode does, in the columns that are read."""

import json
import sqlite3
from itertools import count

START = 1_790_000_000_000
SECRET = "a-login-that-must-stay-unread"

_TIMES = "time_created INTEGER, time_updated INTEGER"
_SESSION = f"id TEXT PRIMARY KEY, parent_id TEXT, directory TEXT, title TEXT, {_TIMES}"
_TOTALS = ("input", "output", "reasoning", "cache_read", "cache_write")
_TABLES = f"""
    PRAGMA journal_mode = WAL;
    CREATE TABLE credential (value TEXT); INSERT INTO credential VALUES ('{SECRET}');
    CREATE TABLE account (value TEXT); INSERT INTO account VALUES ('{SECRET}');
    CREATE TABLE session ({_SESSION});
    CREATE TABLE message (id TEXT PRIMARY KEY, session_id TEXT, {_TIMES}, data TEXT);
    CREATE TABLE part (id TEXT PRIMARY KEY, message_id TEXT, session_id TEXT, {_TIMES}, data TEXT);
    CREATE TABLE session_v2 ({_SESSION}, fork_session_id TEXT,
        {", ".join(f"tokens_{name} INTEGER DEFAULT 0" for name in _TOTALS)});
    CREATE TABLE session_message (
        id TEXT PRIMARY KEY, session_id TEXT, type TEXT, seq INTEGER, {_TIMES}, data TEXT);
    CREATE TABLE session_part (
        message_id TEXT, session_id TEXT, ordinal INTEGER, {_TIMES}, data TEXT);
"""


def tokens(fresh, output=0, reasoning=0, **more):
    return {"input": fresh, "output": output, "reasoning": reasoning, "cache": {}} | more


def words(text, **more):
    return {"type": "text", "text": text} | more


class Store:
    """Its connection stays open, as a running OpenCode's does. Times count from `START`."""

    def __init__(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path, self._numbers = path, count(1000)
        self.db = sqlite3.connect(path, isolation_level=None, timeout=0)
        self.db.executescript(_TABLES)

    def insert(self, table, at, **columns):
        columns |= {"time_created": START + at, "time_updated": START + at}
        values = [json.dumps(v) if isinstance(v, dict) else v for v in columns.values()]
        marks = ",".join("?" * len(values))
        self.db.execute(f"INSERT INTO {table} ({','.join(columns)}) VALUES ({marks})", values)

    def session(self, session_id, at=0, table="session", title="Walruses", **columns):
        self.insert(table, at, id=session_id, directory="/work/shop", title=title, **columns)

    def v1(self, session_id, at, role, *parts, **data):
        message_id = f"msg_{next(self._numbers)}"
        data |= {"role": role, "time": {"created": START + at} | data.get("time", {})}
        data |= {"modelID": "gpt-4.1"} if role == "assistant" else {}
        self.insert("message", at, id=message_id, session_id=session_id, data=data)
        for part in parts:
            owners = {"message_id": message_id, "session_id": session_id}
            self.insert("part", at, id=f"prt_{next(self._numbers)}", data=part, **owners)

    def v2(self, session_id, at, kind, **data):
        seq = next(self._numbers)
        data |= {"time": {"created": START + at}}
        data |= {"model": {"id": "gpt-4.1"}} if kind == "assistant" else {}
        named = {"id": f"msg_{seq}", "session_id": session_id}
        self.insert("session_message", at, type=kind, seq=seq, data=data, **named)
        return named["id"]

    def chat(self, session_id, prompt="Count them"):
        self.session(session_id)
        self.v1(session_id, 1, "user", words(prompt))
        self.v1(session_id, 2, "assistant", words("Seventeen"), tokens=tokens(100, 5))
