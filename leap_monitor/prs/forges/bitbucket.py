"""Bitbucket Cloud, through its REST API. Bitbucket Data Center has another."""

import base64
import re
from collections.abc import Sequence
from functools import cache
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

from msgspec import Struct, field

from leap_monitor.core.prs.feedback import Feedback, Thread
from leap_monitor.core.prs.pr import BranchQuery, Checks, NumberQuery, PrState, PullRequest, Review
from leap_monitor.core.text import one_line
from leap_monitor.prs.forges import answers
from leap_monitor.prs.forges.forge import Forge, SiteNamed
from leap_monitor.prs.forges.rest import RestClient
from leap_monitor.prs.transport.errors import (
    BrokenReplyError,
    DeniedError,
    ForgeError,
    MissingError,
    RejectedError,
)
from leap_monitor.prs.transport.http import Session

T = TypeVar("T")

_PUBLIC, _PUBLIC_API = "https://bitbucket.org", "https://api.bitbucket.org"
_MAX_PAGES = 5
_FINISHED = {"MERGED": PrState.MERGED, "DECLINED": PrState.CLOSED, "SUPERSEDED": PrState.CLOSED}
# A PR's schema also has DRAFT and QUEUED. The filter's has not, and an unknown one gets HTTP 500.
_STATES = ("OPEN", *_FINISHED)
_DECISIONS = {"changes_requested": Review.CHANGES_REQUESTED, "approved": Review.APPROVED}
# Half of the requests that it allows in an hour. It does not say how many are left.
_BUDGET, _ANONYMOUS_BUDGET, _BUDGET_NEAR_LIMIT = 500, 30, 100
# Its own status for a diff that is too large. Asking again would not help.
_DIFF_TIMED_OUT = 555
# How it refuses a good token that has no user, or that may not read the user.
_NO_USER = re.compile("authentication mechanism|privilege scopes")


class _Page(Struct):
    values: list[Any]
    next: str | None = None


class _User(Struct):
    display_name: str


class _Name(Struct):
    name: str


class _RepoName(Struct):
    full_name: str


class _Repo(_RepoName):
    mainbranch: _Name | None = None
    parent: _RepoName | None = None


class _Commit(Struct):
    hash: str = ""


class _Source(Struct):
    branch: _Name
    # Both are None once the fork is deleted.
    repository: _RepoName | None = None
    commit: _Commit | None = None


class _Link(Struct):
    href: str = ""


class _Links(Struct):
    html: _Link | None = None
    commit: _Link | None = None


class _Participant(Struct):
    state: str | None = None


class _Pull(Struct):
    id: int
    state: str
    source: _Source
    title: str = ""
    created_on: str = ""
    draft: bool = False
    comment_count: int | None = None
    participants: list[_Participant] = []
    links: _Links = field(default_factory=_Links)

    @property
    def standing(self) -> PrState:
        return _FINISHED.get(self.state, PrState.OPEN)

    @property
    def head(self) -> str:
        """Only the start of the commit's hash."""
        return self.source.commit.hash if self.source.commit else ""


class _Status(Struct):
    key: str
    state: str
    name: str | None = None
    description: str | None = None
    url: str | None = None
    updated_on: str | None = None
    links: _Links = field(default_factory=_Links)

    def is_about(self, head: str) -> bool:
        return not self.links.commit or f"/commit/{head}" in self.links.commit.href


class _Text(Struct):
    raw: str | None = None


class _Place(Struct):
    path: str = ""
    new_line: int | None = field(default=None, name="to")
    old_line: int | None = field(default=None, name="from")
    outdated: bool | None = None


class _Parent(Struct):
    id: int


class _Comment(Struct):
    id: int
    content: _Text = field(default_factory=_Text)
    user: _User | None = None
    parent: _Parent | None = None
    inline: _Place | None = None
    deleted: bool = False
    pending: bool = False
    # On a resolved thread's first comment. It may be empty.
    resolution: dict[str, Any] | None = None


def _checks(statuses: list[_Status]) -> Checks | None:
    states = {each.state for each in statuses}
    if "FAILED" in states:
        return Checks.FAILED
    if "INPROGRESS" in states:
        return Checks.RUNNING
    return Checks.PASSED if states == {"SUCCESSFUL"} else None


def _open_threads(comments: list[_Comment]) -> list[Thread]:
    roots: dict[int, _Comment] = {}
    written: dict[int, list[_Comment]] = {}
    for each in sorted(comments, key=lambda each: each.id):
        root = roots[each.id] = roots.get(each.parent.id, each) if each.parent else each
        if root.resolution is None and not (each.deleted or each.pending):
            written.setdefault(root.id, []).append(each)
    return [_thread(roots[first].inline or _Place(), thread) for first, thread in written.items()]


def _thread(place: _Place, comments: list[_Comment]) -> Thread:
    said = (answers.comment(c.user.display_name if c.user else "", c.content.raw) for c in comments)
    return Thread(tuple(said), place.path, place.new_line or place.old_line, bool(place.outdated))


class _Client(RestClient):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        url = session.account.url
        self._api = f"{_PUBLIC_API if url == _PUBLIC else url}/2.0/"
        self._repo = cache(lambda path: self._get(path, "", _Repo))
        session.hourly_budget = _BUDGET if session.account.token else _ANONYMOUS_BUDGET

    def whoami(self) -> str:
        session = self._session
        try:
            return session.read(session.get(f"{self._api}user").json, _User).display_name
        except MissingError as error:
            raise MissingError(f"{error} Only Bitbucket Cloud works, not Data Center.") from None
        except DeniedError as error:
            if _NO_USER.search(str(error)):
                return ""
            raise

    def feedback(self, query: NumberQuery) -> Feedback:
        path = self._path(query)
        pull = self._get(path, f"/pullrequests/{query.number}", _Pull)
        statuses = self._statuses(path, pull)
        checks = [
            answers.failed_check(each.name or each.key, each.url, each.description)
            for each in statuses or ()
            if each.state == "FAILED"
        ]
        threads, whole = self._threads(path, pull)
        return answers.bounded_feedback(checks, threads, incomplete=statuses is None or not whole)

    def _describe(self, path: str, number: int) -> PullRequest:
        pull = self._get(path, f"/pullrequests/{number}", _Pull)
        is_open, page = pull.standing is PrState.OPEN, pull.links.html or _Link()
        statuses = self._statuses(path, pull) if is_open else []
        threads, whole = self._threads(path, pull) if is_open else ([], True)
        states = {each.state for each in pull.participants if is_open}
        return PullRequest(
            number=number,
            url=answers.pr_page(self._session, page.href, f"{path}/pull-requests/{number}"),
            title=one_line(pull.title),
            state=pull.standing,
            draft=pull.draft or pull.state == "DRAFT",
            checks=_checks(statuses or []),
            checks_hidden=statuses is None,
            review=next((review for state, review in _DECISIONS.items() if state in states), None),
            conflicts=self._conflicts(path, number) if is_open else None,
            unresolved_threads=len(threads),
            more_threads=not whole,
            head_sha=one_line(pull.head, 64),
        )

    def _statuses(self, path: str, pull: _Pull) -> list[_Status] | None:
        """The newest of each check on the PR's head. None if the token may not read them."""
        rest = f"/pullrequests/{pull.id}/statuses?sort=-created_on&pagelen=100"
        try:
            statuses, _ = self._pages(path, rest, _Status)
        except DeniedError:
            return None
        statuses.reverse()  # Equal times, or none, then keep the order of age.
        oldest_first = sorted(statuses, key=lambda each: each.updated_on or "")
        return list({each.key: each for each in oldest_first if each.is_about(pull.head)}.values())

    def _threads(self, path: str, pull: _Pull) -> tuple[list[Thread], bool]:
        if pull.comment_count == 0:
            return [], True
        rest = f"/pullrequests/{pull.id}/comments?pagelen=100"
        comments, whole = self._pages(path, rest, _Comment)
        return _open_threads(comments), whole

    def _conflicts(self, path: str, number: int) -> bool | None:
        try:
            return bool(self._get(path, f"/pullrequests/{number}/conflicts", _Page).values)
        except (DeniedError, RejectedError):
            # The token has just read the PR, so only this address is closed to it.
            return None
        except BrokenReplyError as error:
            if error.status == _DIFF_TIMED_OUT:
                return None
            raise

    def _search(self, path: str, query: BranchQuery) -> answers.Candidate | None:
        source = self._repo(path)
        name = re.sub(r'(["\\])', r"\\\1", query.branch)
        # Only open PRs are listed unless the states are named, and a `q` overrides `state`.
        states = " OR ".join(f'state = "{state}"' for state in _STATES)
        # It has been known to leave out drafts unless the query names them.
        wanted = f'source.branch.name = "{name}" AND ({states}) AND (draft = true OR draft = false)'
        filters = {"q": wanted, "state": _STATES}
        encoded = urlencode(filters, doseq=True, errors="surrogateescape")
        rest = f"/pullrequests?{encoded}&sort=-updated_on&pagelen=50"

        def in_full(head: str) -> str:
            return next((each for each in query.commits if head and each.startswith(head)), head)

        def candidates_in(target: str) -> list[answers.Candidate]:
            pulls, whole = self._pages(target, rest, _Pull)
            ours = [
                answers.Candidate(target, pr.id, pr.standing, in_full(pr.head), pr.created_on)
                for pr in pulls
                if pr.source.branch.name == query.branch
                and pr.source.repository == _RepoName(source.full_name)
            ]
            if not (whole or ours):
                raise answers.too_many(self._session)
            return ours

        family = [each.full_name for each in (source, source.parent) if each]
        trunk = source.mainbranch.name if source.mainbranch else None
        return self._choose(query, family, trunk, candidates_in)

    def _pages(self, path: str, rest: str, kind: type[T]) -> tuple[list[T], bool]:
        """The items, and whether they are all."""
        session, url = self._session, self._url(path, rest)
        items: list[T] = []
        for _ in range(_MAX_PAGES):
            reply = session.get(url)
            if reply.headers.get("x-ratelimit-nearlimit", "").lower() == "true":
                session.hourly_budget = min(session.hourly_budget or _BUDGET, _BUDGET_NEAR_LIMIT)
            page = session.read(reply.json, _Page)
            items += (session.read(item, kind) for item in page.values)
            if not page.next:
                return items, True
            # The token would go with the request.
            if not page.next.startswith(self._api):
                raise ForgeError(
                    f"{session.host} has a next page elsewhere, which we do not follow."
                )
            url = page.next
        return items, False

    def _url(self, path: str, rest: str) -> str:
        return f"{self._api}repositories/{quote(path, errors='replace')}{rest}"


class Bitbucket(Forge):
    key, name, client = "bitbucket", "Bitbucket Cloud", _Client
    link_paths = ("pull-requests",)
    token_variables = dict.fromkeys(["BITBUCKET_TOKEN"], ())
    token_page = "https://id.atlassian.com/manage-profile/security/api-tokens"
    token_hint = "Give an API token as EMAIL:TOKEN, or an access token by itself."
    public_sites, can_be_in_subfolder = (_PUBLIC,), False
    host_aliases = dict.fromkeys(
        ("altssh.bitbucket.org", "ssh.bitbucket.org", "www.bitbucket.org"), "bitbucket.org"
    )
    likely_hosts = r"^bitbucket\.org$"

    def authorization(self, token: str) -> str:
        if re.match("[^:@]+@[^:@]+:", token):
            return f"Basic {base64.b64encode(token.encode()).decode()}"
        return super().authorization(token)

    def token_owners(self, named: SiteNamed, sole_site: Sequence[str]) -> dict[str, str | None]:
        return dict.fromkeys(self.token_variables, _PUBLIC)

    def variables_to_set(self, url: str) -> str:
        return "BITBUCKET_TOKEN"
