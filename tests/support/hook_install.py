"""`install hooks` and `uninstall hooks`, as one text, and with any agent's failure raised."""

from leap_monitor.core.errors import LeapError
from leap_monitor.hooked.installing import install_each, uninstall_each


def install_hooks(names=()):
    return _told(install_each(names))


def uninstall_hooks(names=()):
    return _told(uninstall_each(names))


def _told(outcomes):
    if failures := [outcome.text for outcome in outcomes if not outcome.ok]:
        raise LeapError(" ".join(failures))
    return "\n".join(outcome.text for outcome in outcomes)
