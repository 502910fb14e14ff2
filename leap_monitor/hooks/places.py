"""Where the installed hooks keep their files. A key names one agent's conversation."""

import os
import sys
from pathlib import Path

from leap_monitor.hooks.receiver import is_conversation_id
from leap_monitor.store import paths


def key_of(agent_key: str, conversation_id: str | None) -> str | None:
    return f"{agent_key}.{conversation_id}" if is_conversation_id(conversation_id) else None


def parts_of(key: str) -> tuple[str, str]:
    """The agent's key, and the conversation's id."""
    agent_key, _, conversation_id = key.partition(".")
    return agent_key, conversation_id


def folder() -> Path:
    return paths.data_dir() / "hooks"


def events_dir() -> Path:
    return folder() / "events"


def queues_dir() -> Path:
    return folder() / "queues"


def launcher_path(agent_key: str, platform: str = sys.platform) -> Path:
    return folder() / (agent_key + (".cmd" if platform == "win32" else ".sh"))


def wishes_path(agent_key: str) -> Path:
    """It is there for as long as that agent's hooks are installed."""
    return folder() / f"{agent_key}.json"


def has_hooks(agent_key: str) -> bool:
    return os.path.exists(wishes_path(agent_key))  # noqa: PTH110 (it never raises)


def log_path(key: str) -> Path:
    return events_dir() / f"{key}.jsonl"


def pointer_path(agent_key: str, pid: int) -> Path:
    """It holds the id of the conversation that this process last entered."""
    return events_dir() / f"{agent_key}.{pid}.pid"
