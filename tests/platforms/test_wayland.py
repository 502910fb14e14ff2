"""Open, alerts and our own window on real Wayland desktops, with real terminals."""

import contextlib
import json
import subprocess
import sys

import psutil
import pytest

from leap_monitor.cursor.focus import focus_cursor_window
from leap_monitor.desktop.base import DesktopError
from leap_monitor.desktop.current import current_desktop, current_layout_watcher
from leap_monitor.editors.terminal_tabs import show_terminal
from leap_monitor.store.files import prefs_file
from tests.rigs.planted import plant_command
from tests.rigs.tools import program
from tests.rigs.wayland import Gnome, KWin, Sway, running, running_wayland
from tests.support.borders import set_prefs
from tests.support.fixtures import state_of
from tests.support.pty_user import LEAP
from tests.support.real_window import RealWindow
from tests.support.waiting import eventually
from tests.support.wayland_editor import running_editor

pytestmark = pytest.mark.platforms

SWAY = pytest.param(Sway, marks=pytest.mark.live, id="sway")
KWIN, GNOME = pytest.param(KWin, id="kwin"), pytest.param(Gnome, id="gnome")
MONITOR = "Leap Monitor"
AWKWARD = """b"]; kill, '); `x` \\ → 日本"""


def on(*kinds):
    return pytest.mark.parametrize("desktop", kinds, indirect=True)


@pytest.fixture
def desktop(request, monkeypatch):
    with running_wayland(request.param) as desktop:
        for name in ("TMUX", "TERM_PROGRAM", "SSH_CONNECTION"):
            monkeypatch.delenv(name, raising=False)
        for name, value in desktop.variables.items():
            monkeypatch.setenv(name, value)
        set_prefs()
        yield desktop


@pytest.fixture
def stack(desktop):
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def session(desktop, stack, home):
    """Starts `leap TAG cat` in a terminal of its own."""

    def start(tag, title, *, native=True):
        name, option = desktop.terminal if native else ("xterm", "-T")
        command = [program(name), option, title, "-e", *LEAP, tag, "cat"]
        stack.enter_context(running(command, desktop.log, cwd=home))
        desktop.when(lambda: desktop.window(title) and state_of(tag))
        assert desktop.window(title)["native"] is native

    return start


@pytest.fixture
def editor(desktop, stack, home, monkeypatch):
    return lambda **options: stack.enter_context(
        running_editor(desktop, home, monkeypatch, **options)
    )


@pytest.fixture
def monitor(desktop, stack):
    def start():
        window = stack.enter_context(RealWindow(desktop))
        has_focus(desktop, MONITOR)
        return window

    return start


def command(*arguments):
    """Its exit code, and all that it printed."""
    done = subprocess.run(
        [sys.executable, "-m", "leap_monitor", *arguments],
        capture_output=True,
        encoding="utf-8",
        timeout=100,
        check=False,
    )
    return done.returncode, " ".join((done.stdout + done.stderr).split())


def has_focus(desktop, title):
    eventually(lambda: (desktop.window(title) or {}).get("focused"), explain=desktop.windows)


def click_open(desktop, window, tag):
    eventually(lambda: abs(window.state["width"] - desktop.window(MONITOR)["box"][2]) < 9)
    (x, y), (left, bottom) = window.point(tag, "open"), window.state["foot"]
    desktop.click(MONITOR, x - left, y - bottom)


def cover(desktop, session):
    session("cover", "cover")
    has_focus(desktop, "cover")


@on(SWAY, KWIN)
def test_open_brings_the_right_one_of_two_native_terminals_forward(desktop, session, monitor):
    session("one", "first")
    session("two", AWKWARD)
    session("old", "xwayland", native=False)
    desktop.put_away("first")
    for tag, title in (("one", "first"), ("two", AWKWARD), ("old", "xwayland")):
        assert not desktop.window(title)["focused"]
        assert command("open", tag) == (0, "")
        assert desktop.focused() == title

    window = monitor()
    eventually(lambda: len(window.tags) == 3)
    click_open(desktop, window, "two")
    has_focus(desktop, AWKWARD)
    assert command() == (0, "Leap Monitor is already running; showing its window.")
    assert desktop.window(MONITOR)["focused"]


@on(SWAY)
def test_open_blames_a_stale_socket_and_not_the_x_display(desktop, session, home, monkeypatch):
    session("one", "first")
    monkeypatch.setenv("SWAYSOCK", str(home / "gone.sock"))
    code, said = command("open", "one")
    assert code == 1
    assert said.endswith("SWAYSOCK does not lead to sway, so no Wayland window can be raised.")


@on(SWAY, KWIN)
def test_open_raises_an_editor_or_says_why_not(desktop, editor, session):
    shop = editor()
    cover(desktop, session)
    assert focus_cursor_window(shop.folder, shop.chat) is None
    assert (desktop.focused(), shop.launches()) == (shop.title, [])

    # With a namesake, only the launcher knows the window, and it gets no focus from a command.
    twin = [program(desktop.terminal[0]), desktop.terminal[1], "shop - Cursor", "-e", "cat"]
    with running(twin, desktop.log):
        desktop.when(lambda: desktop.focused() == "shop - Cursor")
        assert focus_cursor_window(shop.folder, shop.chat) == (
            "The editor's window stayed behind. Its title does not tell it from the others."
        )
        assert (desktop.focused(), shop.launches()) == ("shop - Cursor", [[shop.folder]])
        # Without the extension, the namesake's focus is not taken for the editor's.
        shop.extension.hang_up()
        assert "cannot see whether it did" in focus_cursor_window(shop.folder, shop.chat)
        [gone] = [each for each in current_desktop().windows() if each.title == "shop - Cursor"]
    eventually(lambda: gone not in current_desktop().windows())
    with pytest.raises(DesktopError, match="has closed"):
        current_desktop().raise_window(gone)


@on(KWIN, GNOME)
def test_an_editors_terminal_says_when_its_window_stays_behind(desktop, editor, session):
    shop = editor(title="A title of the user's own")
    cover(desktop, session)
    with pytest.raises(DesktopError, match=r"^Showed its tab\. The editor's window stayed behind"):
        show_terminal([1])
    assert (desktop.focused(), shop.launches()) == ("cover", [[shop.folder]])


@on(SWAY, KWIN)
def test_a_waiting_window_is_marked_until_the_user_types_there_or_we_quit(desktop, editor, monitor):
    shop, window = editor(), monitor()
    [tag] = eventually(lambda: window.tags)

    def alert():
        shop.profile.start_run(shop.chat, "Again")
        eventually(lambda: "Running" in window.text(tag, "status"))
        shop.profile.finish_run(shop.chat, unread=True)
        is_marked(True)

    def is_marked(wanted):
        eventually(lambda: desktop.window(shop.title)["marked"] is wanted)

    def visit(title):
        [own] = [each for each in current_desktop().windows() if each.title.endswith(title)]
        current_desktop().raise_window(own)

    desktop.screen.xdotool("mousemove", 1000, 400)
    alert()
    # The focus alone does not end the alert, and neither does a key in another window.
    visit(shop.title)
    is_marked(False)
    visit(MONITOR)
    desktop.screen.xdotool("key", "shift")
    is_marked(True)
    eventually(lambda: window.state["alerting"] == [tag])

    visit(shop.title)
    desktop.screen.xdotool("key", "shift")
    eventually(lambda: not window.state["alerting"])
    visit(MONITOR)
    assert not desktop.window(shop.title)["marked"]

    alert()
    window.process.terminate()
    window.process.wait(20)
    assert not desktop.window(shop.title)["marked"]


@on(KWIN)
def test_moving_the_pointer_is_no_input_on_kwin(desktop, session):
    cover(desktop, session)
    with contextlib.closing(current_layout_watcher()) as watcher:

        def after(*actions):
            watcher.look()
            desktop.screen.xdotool(*actions)
            watcher.wait(for_input=True)
            return watcher.look().input_at

        typed_at = eventually(lambda: after("key", "shift"))
        assert after("mousemove", 600, 400, "mousemove", 610, 410) == typed_at
        assert after("key", "shift") > typed_at


@on(KWIN)
def test_asking_kwin_leaves_nothing_behind(desktop):
    kwin, before = current_desktop(), psutil.Process().num_fds()
    for _ in range(50):
        kwin.windows()
    assert psutil.Process().num_fds() <= before
    assert not list(desktop.folder.glob("*.js"))


@on(KWIN)
def test_always_on_top_works_on_kwin(desktop, monitor):
    set_prefs(always_on_top=True)
    monitor()
    eventually(lambda: desktop.window(MONITOR)["above"])
    box = desktop.window(MONITOR)["box"]
    desktop.click(MONITOR, 200, -15)
    for wanted in (False, True):
        desktop.screen.xdotool("key", "ctrl+t")
        eventually(lambda wanted=wanted: desktop.window(MONITOR)["above"] is wanted)
    assert desktop.window(MONITOR)["box"] == box


@on(SWAY, GNOME)
def test_always_on_top_is_disabled_with_the_reason(desktop, monitor):
    window = monitor()
    desktop.click(MONITOR, 200, -15)
    before = desktop.window(MONITOR)
    desktop.screen.xdotool("key", "ctrl+t", "ctrl+comma")
    reason = "A floating window stays above" if isinstance(desktop, Sway) else "press Alt+Space"
    eventually(lambda: any(reason in text for text in window.state["texts"]))
    # A window that is made anew has another id, and a tiling desktop places it anew.
    after = desktop.window(MONITOR)
    assert (after["id"], after["above"]) == (before["id"], False)
    assert not prefs_file().read().value.always_on_top


@on(SWAY, KWIN, GNOME)
def test_doctor_says_what_works(desktop):
    name = {Sway: "sway", KWin: "KWin"}.get(type(desktop))
    said = command("doctor")[1]
    assert (f"{name}, 0 windows" if name else "GNOME lets no program raise") in said
    for step in ("raise", "border"):
        printed = command("doctor", "--try", "--json", "--step", step)[1]
        [result] = json.loads(printed)["steps"]
        assert result["ok"] is (True if name else None), result


@on(GNOME)
def test_on_gnome_the_window_has_one_font(desktop, monitor):
    assert len(set(monitor().state["fonts"])) == 1


@on(GNOME)
def test_on_gnome_an_editor_comes_forward_only_with_a_click(desktop, editor, monitor, home):
    shop, window = editor(), monitor()
    [tag] = eventually(lambda: window.tags)
    _, said = command("open", tag)
    assert "stayed behind. GNOME lets no program" in said and "only after a click" in said
    assert desktop.window(MONITOR)["focused"]

    # An editor that ignores the token.
    heeding = shop.launcher.read_text()
    plant_command(shop.launcher)
    click_open(desktop, window, tag)
    eventually(lambda: any("was handed your click" in text for text in window.state["texts"]))
    assert desktop.window(MONITOR)["focused"]

    shop.launcher.write_text(heeding)
    click_open(desktop, window, tag)
    has_focus(desktop, shop.title)
    eventually(lambda: shop.extension.asked[-1][0] == "ping")
    assert not any("stayed behind" in text for text in window.state["texts"])

    # With no extension to ask, nobody knows, and the chat is not left for another window to take.
    shop.extension.hang_up()
    assert "cannot see whether it did" in focus_cursor_window(shop.folder, shop.chat)
    assert not (home / ".leap-terminal-request").exists()


@on(GNOME)
def test_on_gnome_terminals_and_a_second_launch_do_as_they_say(
    desktop, session, monitor, monkeypatch
):
    monitor()
    session("one", "first")
    session("old", "xwayland", native=False)
    cover(desktop, session)
    code, said = command("open", "one")
    assert code == 1 and "GNOME lets no program raise another's Wayland window." in said
    assert desktop.focused() == "cover"
    assert command("open", "old") == (0, "")
    assert desktop.focused() == "xwayland"

    _, said = command()
    assert "could not be brought forward. GNOME" in said and desktop.focused() == "xwayland"
    monkeypatch.setenv("XDG_ACTIVATION_TOKEN", desktop.launch_token())
    assert "showing its window" in command()[1] and desktop.window(MONITOR)["focused"]
