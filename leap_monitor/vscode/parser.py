"""The events of one of VS Code's chats."""

import re
from collections.abc import Iterator
from itertools import groupby

from msgspec.structs import replace

from leap_monitor.agents import events
from leap_monitor.core.chats.basis import Basis
from leap_monitor.core.chats.errors import UnknownFormatError
from leap_monitor.editors.paths import folder_from_uri
from leap_monitor.system.fields import Json, dig, items, mapping, number, text

# The values of `modelState` for a request that runs, or waits for the user.
_UNDER_WAY = (0, 4)
# What is left in a reply's text of the code block that shows an edit.
_LONE_FENCES = re.compile(r"(\s*`{3,}\w*\n)+")
# These parts show nothing, and may come in the middle of a sentence.
_UNSEEN = ("undoStop", "mcpServersStarting", "progressMessage")


def chat_events(state: Json) -> Iterator[events.Event]:
    yield events.Details(title=text(state, "customTitle") or text(state, "computedTitle"))
    requests, has_message = items(state, "requests"), False
    for request in requests:
        at = (number(request, "timestamp") or number(state, "creationDate")) / 1000
        # It is named with its vendor first.
        model = text(request, "modelId").rpartition("/")[2]
        yield events.Details(model=model)
        for event in _said(request, at):
            has_message = True
            yield event
        yield from _token_uses(request, at, model)
    if not has_message and any(not dig(each, "message") for each in requests):
        raise UnknownFormatError("its requests are in an unknown form")


def _said(request: object, at: float) -> Iterator[events.Event]:
    typed = text(request, "message", "text") or text(request, "message")
    # A button that was pressed, or VS Code itself, can send a request too.
    if typed and not (dig(request, "confirmation") or dig(request, "isSystemInitiated")):
        yield events.Prompt(at, typed)
    parts = (part for part in items(request, "response") if text(part, "kind") not in _UNSEEN)
    for is_prose, run in groupby(parts, _is_prose):
        if not is_prose:
            yield from (event for part in run for event in _action(part, at))
        elif reply := "".join(map(_prose, run)).strip():
            yield events.Reply(at, reply)


def _is_prose(part: object) -> bool:
    return text(part, "kind") in ("", "markdownContent", "markdownVuln", "inlineReference")


def _prose(part: object) -> str:
    if link := mapping(part, "inlineReference"):
        path = text(link, "path") or text(link, "uri", "path")
        return text(part, "name") or text(link, "name") or path.rpartition("/")[2]
    said = _markdown(part) or _markdown(dig(part, "content"))
    # A real code block's fence is never a whole part between two line breaks.
    return "\n" if said.startswith("\n") and _LONE_FENCES.fullmatch(said) else said


def _markdown(value: object) -> str:
    return text(value) or text(value, "value")


def _action(part: object, at: float) -> Iterator[events.Event]:
    kind = text(part, "kind")
    if kind == "toolInvocationSerialized":
        told = _tool(part, at)
        yield from events.of_subagent(told) if dig(part, "subAgentInvocationId") else told
    elif kind == "thinking":
        if thought := text(part, "value") or "".join(map(text, items(part, "value"))):
            yield events.Thinking(at, thought)
    elif kind in ("textEditGroup", "notebookEditGroup") and (uri := mapping(part, "uri")):
        yield events.FileEdit(at, text(uri, "fsPath") or _file_of(uri))


def _file_of(uri: Json) -> str:
    """On Windows its path has a slash before the drive, and lacks a share's host."""
    path = text(uri, "path")
    if text(uri, "scheme") != "file" or not path.startswith("/"):
        return path
    return folder_from_uri(f"file://{text(uri, 'authority')}{path.replace('%', '%25')}")


def _tool(part: object, at: float) -> Iterator[events.Event]:
    call_id, own = text(part, "toolCallId"), dig(part, "toolSpecificData")
    given = (
        text(own, "commandLine", "original")
        or text(own, "command")
        or text(own, "prompt")
        or text(part, "resultDetails", "input")
        or _markdown(dig(part, "invocationMessage"))
    )
    yield events.ToolCall(at, text(part, "toolId"), given, call_id)
    outputs = (each for each in items(part, "resultDetails", "output") if dig(each, "isText"))
    result = (
        text(own, "terminalCommandOutput", "text")
        or text(own, "result")
        or "\n".join(map(_markdown, outputs))
        or _markdown(dig(part, "pastTenseMessage"))
    )
    if result and call_id:
        yield events.ToolResult(at, call_id, text=result)


def _token_uses(request: object, at: float, model: str) -> Iterator[events.TokenUse]:
    result = mapping(request, "result")
    if not result and dig(request, "modelState", "value") in _UNDER_WAY:
        return  # Its lasting id comes with its result.
    # A fork gives each request a new id and time, but leaves its result as it was.
    call_id = text(result, "metadata", "responseId") or text(request, "requestId")
    ended = number(request, "modelState", "completedAt")
    use = events.TokenUse(
        at,
        call_id,
        model,
        calls=len(items(result, "metadata", "toolCallRounds")) or 1,
        is_inherited=0 < ended == number(request, "timestamp"),
    )
    totals = [each for each in items(request, "modelTotals") if number(each, "inputTokens")]
    for index, total in enumerate(totals):
        sent, cached = number(total, "inputTokens"), number(total, "cachedTokens")
        yield replace(
            use,
            id=f"{call_id} {index}" if index and call_id else call_id,
            model=text(total, "model") or model,
            fresh_input=sent - cached if sent >= cached else sent,
            cache_read=cached,
            output=number(total, "outputTokens"),
            calls=1 if index else max(1, use.calls - len(totals) + 1),
            basis=Basis.SUM,
        )
    # Without those totals, the input is only that of the request's last call.
    sent, output = (
        number(request, name) or number(result, "usage", name)
        for name in ("promptTokens", "completionTokens")
    )
    if not totals and (sent or output):
        yield replace(use, fresh_input=sent, output=output, basis=Basis.AT_LEAST)
