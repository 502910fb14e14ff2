import json
import shutil
import sys

import pytest

from leap_monitor.core.errors import LeapError
from leap_monitor.hooked.installing import hook_files
from leap_monitor.hooks import places
from leap_monitor.store import paths
from tests.support.hook_install import install_hooks, uninstall_hooks

NAMES = ("claude", "codex", "gemini", "copilot", "cursor")
SHARED = {"claude": "Stop", "codex": "Stop", "gemini": "AfterAgent", "cursor": "stop"}
STYLES = {
    "tabs": lambda document: json.dumps(document, indent="\t", ensure_ascii=False),
    "CRLF": lambda document: json.dumps(document, indent=4).replace("\n", "\r\n") + "\r\n",
    "one line": lambda document: json.dumps(document, separators=(",", ":")),
}


def entry(name, command):
    handler = {"type": "command", "command": command}
    return handler if name == "cursor" else {"hooks": [handler]}


def theirs(name):
    version = {"version": 1} if name == "cursor" else {}
    return {"description": "café", **version, "hooks": {SHARED[name]: [entry(name, "say done")]}}


def path_of(name, content=None):
    [file] = hook_files([name])
    if content is not None:
        file.path.parent.mkdir(parents=True, exist_ok=True)
        file.path.write_bytes(content.encode())
    return file.path


def tree(home):
    found = (path for path in home.rglob("*") if not path.is_relative_to(paths.data_dir()))
    return {path: path.is_file() and path.read_bytes() for path in found}


def change(path, old, new):
    assert old.encode() in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode(), 1))


@pytest.mark.parametrize("is_saved_again", [False, True])
def test_an_empty_home_is_left_empty(home, is_saved_again):
    assert install_hooks() == "No agent was found, so no hooks were added."
    install_hooks(NAMES)
    installed = tree(home)
    assert install_hooks().count("already") == len(NAMES)
    assert tree(home) == installed
    for path in map(path_of, NAMES if is_saved_again else ()):
        path.write_text(json.dumps(json.loads(path.read_text())))
    assert uninstall_hooks().count("removed") == len(NAMES)
    assert tree(home) == {}
    assert [path for path in places.folder().iterdir() if path.is_file()] == []
    assert uninstall_hooks() == "The hooks were not installed."


@pytest.mark.parametrize("style", STYLES.values(), ids=STYLES)
@pytest.mark.parametrize("name", SHARED)
@pytest.mark.parametrize("meanwhile", ["edit", "edit and install", "edit and lose our folder"])
def test_only_the_users_later_edit_remains(name, style, meanwhile):
    path = path_of(name, original := style(theirs(name)))
    install_hooks([name])
    installed = path.read_bytes()
    assert json.loads(installed)["hooks"][SHARED[name]][0] == entry(name, "say done")
    assert installed.count(b"\n") == installed.count(b"\r\n" if "\r" in original else b"\n")
    assert (b"\n" in installed) == ("\n" in original)
    change(path, "say done", "say later")
    if "install" in meanwhile:
        change(path, "; exit 0" if sys.platform == "win32" else " 2>/dev/null", "")
        assert "added" in install_hooks()
    if "lose" in meanwhile:
        shutil.rmtree(paths.data_dir())
    uninstall_hooks()
    assert path.read_bytes() == original.replace("say done", "say later").encode()


@pytest.mark.parametrize(
    "original",
    [
        '{\n  "a": 1,\n  "hooks": { }\n}',
        '{\n  "a": 1,\n  "hooks": {"AfterAgent": [\n  ], "disabled": ["x"]}\n}',
        '\ufeff{"a": 1}',
        '// mine\n{\n  "a": 1, /* one */\n  "hooks": {\n    // none yet\n  } // "b": 2,\n}\n',
    ],
)
def test_empty_lists_comments_and_a_mark_stay(original):
    path = path_of("gemini", original)
    install_hooks()
    change(path, '"a": 1', '"a": 2')
    uninstall_hooks()
    assert path.read_bytes() == original.replace('"a": 1', '"a": 2').encode()


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.skipif(sys.platform == "win32", reason="has links and POSIX modes")
def test_a_link_and_the_mode_stay(name, tmp_path):
    (target := tmp_path / "dotfiles.json").write_text("")
    target.chmod(0o664)
    (path := path_of(name)).parent.mkdir(parents=True)
    path.symlink_to(target)
    for step, has_hooks in ((install_hooks, True), (uninstall_hooks, False)):
        step()
        assert (path.readlink(), target.stat().st_mode & 0o777) == (target, 0o664)
        assert bool(target.read_text()) == has_hooks


def test_no_hook_of_the_users_moves_in_codex():
    def stop():
        return json.loads(path.read_text())["hooks"]["Stop"]

    path = path_of("codex", json.dumps(theirs("codex")))
    install_hooks()
    document = json.loads(path.read_text())
    document["hooks"]["Stop"].append(entry("codex", "later"))
    path.write_text(json.dumps(document))
    first, ours, later = stop()
    change(path, f"{places.launcher_path('codex').name}' Stop", "old' Stop")
    install_hooks()
    assert stop() == [first, ours, later]
    uninstall_hooks()
    assert stop() == [first, {"hooks": []}, later]
    install_hooks()
    assert stop() == [first, ours, later]


def test_a_hook_that_the_user_put_in_our_group_stays():
    path = path_of("claude", "{}")
    install_hooks()
    document, mine = json.loads(path.read_text()), entry("claude", "~/.claude/hooks/claude.sh")
    document["hooks"]["Stop"][0]["hooks"] += mine["hooks"]
    path.write_text(json.dumps(document))
    assert "already" in install_hooks()
    uninstall_hooks()
    assert json.loads(path.read_text()) == {"hooks": {"Stop": [mine]}}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("claude", "{\n// mine\n}", "line 2 has a comment"),
        ("gemini", '{"a": 1,}', "line 1 is not valid JSON"),
        ("codex", '{"hooks": {"Stop": {}}}', "“Stop” is not a list"),
        ("copilot", '{"version": 1}', "did not write it"),
    ],
)
def test_a_bad_file_is_left_alone_and_stops_no_other(name, content, cause):
    path = path_of(name, content)
    with pytest.raises(LeapError, match=cause):
        install_hooks([name, "cursor"])
    assert (path_of("cursor").exists(), places.wishes_path(name).exists()) == (True, False)
    uninstall_hooks()
    assert path.read_text() == content


def test_hooks_in_a_broken_file_are_not_called_removed():
    install_hooks(["claude"])
    change(path_of("claude"), "{", "{,")
    with pytest.raises(LeapError, match="not valid JSON"):
        uninstall_hooks()
    assert places.wishes_path("claude").exists()


@pytest.mark.parametrize(
    ("name", "variable", "file"),
    [
        ("claude", "CLAUDE_CONFIG_DIR", "settings.json"),
        ("codex", "CODEX_HOME", "hooks.json"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"),
        ("copilot", "COPILOT_HOME", "hooks/zz-leap-monitor.json"),
    ],
)
def test_each_home_has_its_own_hooks(home, monkeypatch, name, variable, file):
    install_hooks([name])
    with monkeypatch.context() as work:
        work.setenv(variable, str(home / "work"))
        install_hooks([name])
    assert f"still in {home / 'work' / file}; set {variable}" in uninstall_hooks()
    assert places.launcher_path(name).exists()
    monkeypatch.setenv(variable, str(home / "work"))
    uninstall_hooks()
    assert (tree(home), places.launcher_path(name).exists()) == ({}, False)


def test_a_program_a_home_or_cursors_data_is_enough(home, monkeypatch):
    (home / "agents").mkdir()
    (home / "agents" / ("gemini.cmd" if sys.platform == "win32" else "gemini")).touch(mode=0o755)
    (home / ".codex").mkdir()
    monkeypatch.setenv("LEAP_CURSOR_DATA_DIR", str(home))
    said = install_hooks().splitlines()
    assert [line.partition(":")[0] for line in said] == ["Codex", "Gemini", "Cursor"]


def test_the_demo_changes_nothing(demo, home):
    assert install_hooks(NAMES) == uninstall_hooks() == "The demo changes no hooks."
    assert not any(path_of(name).exists() for name in NAMES)
