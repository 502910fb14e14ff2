"""`install hooks` and `uninstall hooks`, for any number of agents."""

import contextlib
from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct

from leap_monitor.agents.hooked.hook_file import HookFile
from leap_monitor.agents.registry import AGENTS
from leap_monitor.core.errors import LeapError
from leap_monitor.core.rows.source import Check
from leap_monitor.hooked.standing import Standing, standing_of
from leap_monitor.hooks import launcher, places
from leap_monitor.system.demo_mode import is_demo

_DEMO = "The demo changes no hooks."


class Outcome(Struct, frozen=True):
    """One line for the user."""

    text: str
    ok: bool = True


def hook_files(names: Iterable[str] = ()) -> list[HookFile]:
    """With no names, all. Raises LeapError for a name that is no agent's."""
    files: list[HookFile] = [a.load(a.hook_file)(a) for a in AGENTS if a.hook_file]
    by_name = {name: file for file in files for name in (file.agent.key, *file.aliases)}
    try:
        return list(dict.fromkeys(by_name[name.lower()] for name in names)) or files
    except KeyError as error:
        known = ", ".join(file.name for file in files)
        raise LeapError(f"No agent is called “{error.args[0]}”. Choose from {known}.") from None


def standings() -> list[Standing]:
    """Of each agent that is on this machine, or that has our hooks."""
    found = [] if is_demo() else map(standing_of, hook_files())
    return [each for each in found if each.has_agent or each.is_installed]


def hook_checks() -> list[Check]:
    return [standing.check for standing in standings()]


def install_each(names: Iterable[str] = ()) -> list[Outcome]:
    """With no names, for each agent on this machine. One's failure does not stop the rest."""
    names = tuple(names)
    files = [file for file in hook_files(names) if names or file.has_agent()]
    return _each(files, _install) or [Outcome("No agent was found, so no hooks were added.")]


def uninstall_each(names: Iterable[str] = ()) -> list[Outcome]:
    return _each(hook_files(names), _uninstall) or [Outcome("The hooks were not installed.")]


def _each(files: list[HookFile], change: Callable[[HookFile], str]) -> list[Outcome]:
    if is_demo():
        return [Outcome(_DEMO)]
    outcomes = []
    for file in files:
        try:
            if text := change(file):
                outcomes.append(Outcome(f"{file.title}: {text}"))
        except LeapError as error:
            outcomes.append(Outcome(f"{file.title}: {error}", ok=False))
    return outcomes


def _install(file: HookFile) -> str:
    key = file.agent.key
    was_installed = places.has_hooks(key)
    try:
        # First, since a running agent may take up its file at once.
        with own_files():
            launcher.write(key, file.hooks.wishes)
        has_changed = file.install()
    except LeapError:
        if not was_installed:
            with contextlib.suppress(OSError):
                launcher.remove(key)
        raise
    if has_changed:
        # What ran before was not these hooks.
        with own_files():
            places.wishes_path(key).touch()
    standing = standing_of(file)
    if has_changed:
        said = f"added the hooks to {file.path}."
    else:
        state = f"; {standing.detail}" if standing.is_whole else ""
        said = f"the hooks are already in {file.path}{state}."
    fault = "" if standing.is_whole else f"But {standing.detail.rstrip('.')}."
    return " ".join(filter(None, (said, fault, standing.to_do)))


def _uninstall(file: HookFile) -> str:
    has_changed = file.uninstall()
    if not (others := file.other_paths()):
        with own_files():
            launcher.remove(file.agent.key)
    said = [f"removed the hooks from {file.path}."] if has_changed else []
    if others:
        named, variable = ", ".join(map(str, others)), file.agent.home_variable or "its home"
        said = said or [f"the hooks were not in {file.path}."]
        said.append(f"They are still in {named}; set {variable} to remove those.")
    return " ".join(said)


@contextlib.contextmanager
def own_files() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LeapError(f"Cannot write in {places.folder()}: {error.strerror or error}.") from error
