"""Watched OpenCodes of version 1: each holds the one database, and has its lines in the one log."""

import time
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from pathlib import Path

from tests.support.opencode_store import START, Store, words
from tests.support.terminals import in_terminal, script


class OpenCodes:
    def __init__(self, count: int, node: Path, stack: ExitStack):
        self._store = store = Store(Path.home() / ".local/share/opencode/opencode.db")
        stack.enter_context(closing(store.db))
        (store.path.parent / "log").mkdir()
        program = script(node.with_name("opencode"), f"exec 3<'{store.path}'; read -r _", node)
        self._running = set()
        for number in range(count):
            (project := node.with_name(f"opencode-{number}")).mkdir()
            stack.enter_context(in_terminal([node, program], cwd=project))
            store.session(f"ses_{number}")
            self._log(number, f'"creating instance" directory={project}')
            self.change(number)

    def change(self, number):
        """Begins its turn, or ends it."""
        session, at = f"ses_{number}", int(time.time() * 1000) - START
        self._running ^= {number}
        if number in self._running:
            self._store.v1(session, at, "user", words(f"Prompt {at}"))
            self._log(number, f"loop session.id={session} step=0")
        else:
            ended = {"finish": "stop", "time": {"completed": START + at}}
            self._store.v1(session, at, "assistant", words("Finished."), **ended)

    def _log(self, number, said):
        when = datetime.now(UTC).isoformat()
        with (self._store.path.parent / "log/opencode.log").open("a") as file:
            file.write(f"timestamp={when} level=INFO run=run{number} message={said}\n")
