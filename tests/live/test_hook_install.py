"""What the real Codex makes of the file that `install hooks` writes."""

import json
import sys

import pytest

from leap_monitor.hooked.installing import hook_checks
from leap_monitor.hooks.event_log import EventLog
from tests.rigs import agents, hosted
from tests.support.hook_install import install_hooks, uninstall_hooks
from tests.support.waiting import eventually

pytestmark = [pytest.mark.live, pytest.mark.skipif(sys.platform == "win32", reason="needs /bin/sh")]


def test_codex_runs_them_once_trusted_and_keeps_its_trust_in_the_users(model_api, home, request):
    def listed():
        [found] = codex.call("hooks/list", cwds=[str(shop)])["data"]
        assert (found["warnings"], found["errors"]) == ([], [])
        return found["hooks"]

    (shop := home / "shop").mkdir()
    launch = agents.prepare("codex", model_api, home, shop)
    assert "until you trust them" in install_hooks(["codex"])
    path = home / ".codex/hooks.json"
    document = json.loads(path.read_text())
    document["hooks"]["Stop"].append({"hooks": [{"type": "command", "command": "true"}]})
    path.write_text(json.dumps(document))
    codex = hosted.CodexServer(launch, shop)
    request.addfinalizer(codex.end)
    trust = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in listed()}
    codex.call("config/value/write", keyPath="hooks.state", value=trust, mergeStrategy="upsert")
    assert [check.ok for check in hook_checks()] == [None]

    model_api.on("touchy", agents.shell_call("codex", "touch made"))
    codex.say(thread := codex.begin(shop), "Be touchy")
    codex.heard(lambda message: message.get("method", "").endswith("requestApproval"))
    log = EventLog(f"codex.{thread}")
    eventually(lambda: "PermissionRequest" in [event.name for event in log.read()], hosted.SECONDS)
    assert [check.ok for check in hook_checks()] == [True]

    uninstall_hooks()
    assert [(hook["command"], hook["trustStatus"]) for hook in listed()] == [("true", "trusted")]
