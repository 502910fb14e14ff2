import array
import io
import os
import runpy
import shutil
import sys
import wave
from types import SimpleNamespace

import psutil
import pytest

from leap_monitor.core.alert_prefs import Sound
from leap_monitor.desktop.sound import player as player_module
from leap_monitor.desktop.sound.player import Player, player_check, players
from leap_monitor.desktop.sound.sounds import chime, find_sound, sound_names
from tests.support.programs import StandIn
from tests.support.waiting import eventually


def samples(data):
    with wave.open(io.BytesIO(data)) as file:
        return array.array("h", file.readframes(file.getnframes()))


def play(platform="linux", **fields):
    """Plays to the end; gives the problems."""
    reports = []
    player = Player(reports.append, platform)
    player.play(Sound(**fields))
    assert player._worker.wait(20)
    return [report for report in reports if not report.ok]


@pytest.fixture(autouse=True)
def theme(home, monkeypatch):
    folder = home / "share/sounds/freedesktop/stereo"
    folder.mkdir(parents=True)
    for name in ("bell.oga", "-rf.oga", "audio-channel-left.oga", "index.theme"):
        (folder / name).write_bytes(b"OggS")
    monkeypatch.setenv("XDG_DATA_DIRS", f"relative{os.pathsep}{home}/share")
    return folder


@pytest.mark.parametrize("platform", ["linux", "darwin", "win32"])
def test_no_test_can_reach_a_real_player(platform, home, monkeypatch):
    for name in ("afplay", "aplay"):
        StandIn(name)
    monkeypatch.setenv("PATH", str((home / "players").rename(home / "bin")))
    assert not players(platform)
    assert player_check(platform).ok is False
    monkeypatch.delenv("LEAP_ALERT_PATH")
    assert players(platform)


def test_the_chime_is_what_its_script_makes_and_has_no_click(tmp_path):
    runpy.run_path(str(chime().with_name("make_chime.py")))["write"](tmp_path / "made.wav")
    made, kept = samples((tmp_path / "made.wav").read_bytes()), samples(chime().read_bytes())
    assert max(abs(a - b) for a, b in zip(made, kept, strict=True)) <= 1
    assert max(abs(kept[0]), abs(kept[-1])) < 5
    assert 15_000 < max(kept) < 30_000


def test_names_come_from_the_system(theme, home):
    assert sound_names("linux") == ["Glass", "-rf", "bell"]
    assert find_sound(" BELL ", "linux") == find_sound("bell.oga", "linux") == theme / "bell.oga"
    assert find_sound("Glass", "linux") == find_sound("Chime", "darwin") == chime()
    (home / "Library/Sounds").mkdir(parents=True)
    (glass := home / "Library/Sounds/Glass.aiff").touch()
    assert find_sound("Glass", "darwin") == find_sound("~/Library/Sounds/Glass.aiff", "darwin")
    assert find_sound("Glass", "darwin") == glass


@pytest.mark.parametrize(
    ("platform", "name", "options"),
    [
        ("darwin", "afplay", ["-v", "0.125"]),
        ("linux", "pw-play", ["--volume=0.125"]),
        ("linux", "paplay", ["--volume=32768"]),
        ("linux", "mpv", ["--no-config", "--no-video", "--volume=50"]),
    ],
)
def test_each_player_gets_the_volume_on_its_own_scale(platform, name, options):
    program = StandIn(name)
    assert play(platform, volume=0.125) == []
    assert program.arguments == [[*options, str(find_sound("Glass", platform))]]


def test_aplay_gets_quieter_samples_and_never_a_format_it_would_play_as_noise():
    aplay = StandIn("aplay")
    (problem,) = play(name="bell", volume=0.5)
    assert "“bell” cannot be played (aplay: it plays only plain WAV files)" in problem.detail
    assert aplay.arguments == [["-q"]]
    assert list(samples(aplay.last_input)) == [int(s / 2) for s in samples(chime().read_bytes())]


def test_windows_plays_a_quieter_copy_from_memory(home, monkeypatch):
    played = []
    fake = SimpleNamespace(SND_MEMORY=4, SND_NODEFAULT=2, PlaySound=lambda *a: played.append(a))
    monkeypatch.setitem(sys.modules, "winsound", fake)
    monkeypatch.setattr(player_module, "is_confined", lambda: False)
    monkeypatch.setenv("SYSTEMROOT", str(home))
    (home / "Media").mkdir()
    shutil.copy(chime(), home / "Media/Windows Ding.wav")
    assert play("win32", name="windows ding", volume=0.25) == []
    ((data, flags),) = played
    assert (max(samples(data)), flags) == (max(samples(chime().read_bytes())) // 4, 6)


@pytest.mark.parametrize("name", ["Nope", "--help", "a; b", "../bell", "~none/a.wav", "/a\0.wav"])
def test_an_unknown_name_falls_back_and_says_so(name):
    program = StandIn("pw-play")
    (problem,) = play(name=name)
    assert "so Glass plays instead" in problem.detail
    assert program.arguments == [["--volume=0.500", str(chime())]]


def test_a_sound_named_like_an_option_is_passed_as_a_path(theme):
    program = StandIn("pw-play")
    assert play(name="-rf") == []
    assert program.arguments[0][-1] == str(theme / "-rf.oga")


def test_a_missing_or_failing_player_is_explained_and_a_later_one_is_used():
    assert "alsa-utils" in play()[0].fix
    StandIn("pw-play", "sys.exit('Host is down')")
    assert "pw-play: Host is down" in play()[0].detail
    paplay = StandIn("paplay")
    assert play() == play(volume=0) == play(enabled=False) == []
    assert len(paplay.calls) == 1


def test_a_new_sound_or_quitting_cuts_off_the_last():
    slow, spare, reports = StandIn("pw-play", "time.sleep(60)"), StandIn("paplay"), []
    player = Player(reports.append, "linux")
    for number in (1, 2):
        player.play(Sound())
        eventually(lambda number=number: len(slow.calls) == number)
    assert not psutil.pid_exists(slow.calls[0]["pid"])
    player.stop()
    eventually(lambda: not psutil.pid_exists(slow.calls[1]["pid"]))
    assert not spare.calls
    assert all(report.ok for report in reports)
