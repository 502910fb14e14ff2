"""Against a real X server and window manager."""

import contextlib
import os
import sys

import pytest

from leap_monitor.desktop.base import DesktopError, Window, wait_until
from leap_monitor.desktop.checks import desktop_checks
from leap_monitor.desktop.current import current_desktop
from tests.rigs.x11 import running_desktop

pytestmark = [pytest.mark.live, pytest.mark.skipif(sys.platform != "linux", reason="X11")]


@pytest.fixture(scope="module")
def screen(tmp_path_factory):
    with running_desktop(tmp_path_factory.mktemp("desktop")) as screen:
        yield screen


@pytest.fixture
def desktop(screen, home, monkeypatch):
    monkeypatch.setenv("DISPLAY", screen.display)
    monkeypatch.delenv("XAUTHORITY", raising=False)
    return current_desktop()


@pytest.fixture
def client(screen, desktop):
    from Xlib.display import Display

    with contextlib.closing(Display(screen.display)) as display:
        yield display
    assert wait_until(lambda: not desktop.windows(), 5)


@pytest.fixture
def show(screen, client):
    def show(title, pid=None):
        atom = client.get_atom
        window = client.screen().root.create_window(0, 0, 200, 100, 0, 0)
        window.change_property(atom("_NET_WM_NAME"), atom("UTF8_STRING"), 8, title.encode())
        if pid:
            window.change_property(atom("_NET_WM_PID"), atom("CARDINAL"), 32, [pid])
        window.map()
        client.sync()
        assert wait_until(lambda: screen.active_window() == window.id, 5)
        return Window(window.id, pid, title)

    return show


def test_windows_are_listed_with_pid_and_title(desktop, show):
    shop, blog = show("café — shop", os.getpid()), show("blog")
    assert desktop.windows() == [shop, blog]
    assert desktop.windows({os.getpid()}) == [shop]
    assert [(c.ok, c.detail) for c in desktop_checks()] == [(True, "X11, 2 windows")]


def test_a_covered_window_is_raised(screen, desktop, show):
    shop, _ = show("shop"), show("blog")
    desktop.raise_window(shop)
    assert screen.active_window() == shop.id


def test_a_minimised_window_is_restored(screen, desktop, show):
    shop = show("shop")
    screen.xdotool("windowminimize", "--sync", shop.id)
    assert desktop.windows() == [shop]
    desktop.raise_window(shop)
    assert screen.active_window() == shop.id
    assert "state: Normal" in screen.run("xprop", "-id", shop.id, "WM_STATE")


def test_a_window_on_another_workspace_stays_there(screen, desktop, show):
    shop = show("shop")
    screen.xdotool("set_desktop_for_window", shop.id, 1)
    assert wait_until(lambda: screen.xdotool("get_desktop_for_window", shop.id) == "1", 5)
    desktop.raise_window(shop)
    assert (screen.active_window(), screen.xdotool("get_desktop")) == (shop.id, "1")


def test_a_closed_window_is_an_error(desktop, client, show):
    shop = show("shop")
    client.create_resource_object("window", shop.id).destroy()
    client.sync()
    with pytest.raises(DesktopError, match="has closed"):
        desktop.raise_window(shop)


def test_a_server_that_does_not_answer_is_given_up_on(desktop, client, monkeypatch):
    monkeypatch.setattr("leap_monitor.desktop.x11.windows.SERVER_SECONDS", 0.1)
    client.grab_server()
    client.sync()
    with pytest.raises(DesktopError, match="does not answer"):
        desktop.windows()
    client.ungrab_server()
    client.sync()
    monkeypatch.setattr("leap_monitor.desktop.x11.windows.SERVER_SECONDS", 3)


def test_a_display_name_that_is_not_one_is_reported(monkeypatch):
    monkeypatch.setenv("DISPLAY", "nonsense")
    [check] = desktop_checks()
    assert check.ok is False
    assert "nonsense cannot be used" in check.detail
