"""A cursor-agent that we only watch. The installed hooks are its only signal."""

from msgspec.structs import replace

from leap_monitor.agents.status.reading import Reading
from leap_monitor.agents.status.transcript import TranscriptSummary
from leap_monitor.agents.watching.watched_agent import WatchedAgent
from leap_monitor.core.rows.row import Status
from leap_monitor.hooks import places
from leap_monitor.hooks.event_log import conversation_of


class WatchedCursorAgent(WatchedAgent):
    def read(self) -> Reading:
        key = self.process.command.agent.key
        self.conversation_id = conversation_of(key, self.process.pids, self.rules.launched_at)
        if places.has_hooks(key):
            return self._unknown(f"No hook has told of a prompt in this {self.name} yet")
        return self._unknown(
            f"{self.name} tells its status only to hooks; `leap-monitor install hooks` adds them"
        )

    def read_with_hooks(self) -> Reading:
        unheard = super().read_with_hooks()
        said = self.heard.last if self.heard else None
        if said is None or said.at < self.rules.launched_at:
            return unheard
        if said.status is Status.RUNNING:
            reason = f"{said.reason}; an approval would not be seen, and an Esc may not be"
            return replace(said, reason=reason)
        return said

    @property
    def told(self) -> TranscriptSummary:
        summary = TranscriptSummary()
        if self.heard:
            summary.prompt_at, summary.ended_at = self.heard.prompted_at, self.heard.ended_at
        return summary
