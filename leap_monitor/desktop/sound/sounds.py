"""Which sounds this system has, and which file a name means."""

import os
import sys
from pathlib import Path

from leap_monitor.store.paths import bundled

DEFAULT = "Glass"
_CHIME = "Chime"
_MAC_SUFFIXES = (".aiff", ".aif", ".caf", ".m4a", ".mp3", ".wav")
_LINUX_SUFFIXES = (".oga", ".ogg", ".flac", ".wav")


def chime() -> Path:
    return bundled("resources") / "sounds" / "chime.wav"


def sound_names(platform: str = sys.platform) -> list[str]:
    """The default first. The theme's spoken speaker tests are no alerts, so they are left out."""
    names = (name for name in _sounds(platform) if not name.startswith("audio-channel-"))
    return sorted(names, key=lambda name: (name != DEFAULT, name.casefold()))


def find_sound(name: str, platform: str = sys.platform) -> Path | None:
    """Always an absolute path, so that no player can take it for an option."""
    wanted = name.strip()
    path = Path(os.path.expanduser(wanted))  # noqa: PTH111 (pathlib's raises for "~nobody")
    if path.is_absolute():
        return path if _is_sound(path, platform) else None
    for known, file in _sounds(platform).items():
        if wanted.casefold() in (known.casefold(), file.name.casefold()):
            return file
    return None


def default_sound(platform: str = sys.platform) -> Path:
    return _sounds(platform)[DEFAULT]


def _sounds(platform: str) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for folder in filter(Path.is_absolute, _folders(platform)):
        try:
            files = sorted(folder.iterdir())
        except OSError:
            continue
        for file in files:
            if _is_sound(file, platform):
                found.setdefault(file.stem, file)
    found.setdefault(DEFAULT, chime())
    if platform == "darwin":
        found.setdefault(_CHIME, chime())
    return found


def _is_sound(path: Path, platform: str) -> bool:
    suffixes = {"darwin": _MAC_SUFFIXES, "win32": (".wav",)}.get(platform, _LINUX_SUFFIXES)
    return path.suffix.lower() in suffixes and os.path.isfile(path)  # noqa: PTH113 (never raises)


def _folders(platform: str) -> list[Path]:
    if platform == "darwin":
        return [root / "Library/Sounds" for root in (Path.home(), Path("/"), Path("/System"))]
    if platform == "win32":
        return [Path(os.environ.get("SYSTEMROOT", "C:/Windows"), "Media")]
    own = os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share"
    shared = os.environ.get("XDG_DATA_DIRS") or "/usr/local/share:/usr/share"
    return [
        Path(root, "sounds", theme)
        for root in (own, *shared.split(os.pathsep))
        for theme in ("", "freedesktop/stereo")
    ]
