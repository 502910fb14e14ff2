import base64
from types import SimpleNamespace

import pytest

from leap_monitor.core.errors import LeapError
from leap_monitor.core.prs.feedback import Comment, FailedCheck, Feedback, Thread
from leap_monitor.core.prs.pr import (
    Checks,
    Found,
    NumberQuery,
    PrState,
    PullRequest,
    Repository,
    Review,
)
from leap_monitor.prs.accounts import vault
from leap_monitor.prs.accounts.connecting import Accounts, guess_kind, token_page
from leap_monitor.prs.addresses import parse_pr_url, parse_remote
from leap_monitor.prs.forges.bitbucket import Bitbucket
from leap_monitor.prs.transport.http import Reply
from tests.support.fake_bitbucket import FakeBitbucket, refusal
from tests.support.fake_forges import TOKEN, FakeForge, Response

API_TOKEN = f"dev@example.invalid:{TOKEN}"
BASIC = base64.b64encode(API_TOKEN.encode()).decode()
APPROVES, OBJECTS = {"state": "approved"}, {"state": "changes_requested"}


@pytest.fixture
def bitbucket():
    with FakeBitbucket() as forge:
        yield forge


def comment(number, parent=None, **fields):
    written = {"id": number, "content": {"raw": f"Text {number}"}, "user": {"display_name": "Rev"}}
    return written | ({"parent": {"id": parent}} if parent else {}) | fields


def status(state, key="unit", commit=1, **fields):
    link = {"href": f"https://api.example.invalid/commit/{commit:012x}{'f' * 28}"}
    return {"key": key, "state": state, "links": {"commit": link}, **fields}


def statuses(*listed):
    return {"lists": {"statuses": list(listed)}}


def test_a_branch_gets_its_pr_with_threads_from_every_page(bitbucket):
    name = 'feat/"a"&b'
    assert bitbucket.ask(bitbucket.branch(name)) is None
    bitbucket.page_size = 2
    comments = [comment(1), comment(2, 1), comment(3, resolution={}), comment(4, 3), comment(5, 4)]
    comments += [comment(6, deleted=True), comment(7, pending=True), comment(8)]
    lists = {"comments": comments, "statuses": [status("FAILED")], "conflicts": [{"path": "a"}]}
    bitbucket.add_pr(name, draft=True, participants=[APPROVES, {"state": None}], lists=lists)
    expected = PullRequest(
        number=1,
        url=f"{bitbucket.url}/dev/app/pull-requests/1",
        title="A change",
        state=PrState.OPEN,
        draft=True,
        checks=Checks.FAILED,
        review=Review.APPROVED,
        conflicts=True,
        unresolved_threads=2,
        head_sha="000000000001",
    )
    assert bitbucket.ask(bitbucket.branch(name)) == Found(expected, bitbucket.number(1))


@pytest.mark.parametrize(
    ("given", "fact", "value"),
    [
        ({}, "checks", None),
        (statuses(status("SUCCESSFUL"), status("INPROGRESS", "lint")), "checks", Checks.RUNNING),
        (statuses(status("SUCCESSFUL"), status("STOPPED", "lint")), "checks", None),
        (statuses(status("SUCCESSFUL"), status("FAILED")), "checks", Checks.PASSED),
        (statuses(status("SUCCESSFUL"), status("FAILED", "old", 9)), "checks", Checks.PASSED),
        ({"lists": {"statuses": None}}, "checks_hidden", True),
        ({}, "review", None),
        ({"participants": [APPROVES, OBJECTS]}, "review", Review.CHANGES_REQUESTED),
        ({}, "conflicts", False),
        ({"lists": {"conflicts": None}}, "conflicts", None),
        ({"state": "MERGED"}, "state", PrState.MERGED),
        ({"state": "DECLINED"}, "state", PrState.CLOSED),
        ({"state": "SUPERSEDED"}, "state", PrState.CLOSED),
        ({"state": "QUEUED"}, "state", PrState.OPEN),
        ({"state": "DRAFT"}, "draft", True),
        ({"state": "YET_TO_BE_INVENTED"}, "state", PrState.OPEN),
        ({"source": {"branch": {"name": "x"}, "repository": None, "commit": None}}, "head_sha", ""),
        ({"lists": {"comments": list(map(comment, range(501)))}}, "more_threads", True),
    ],
)
def test_facts(bitbucket, given, fact, value):
    bitbucket.add_pr(**given)
    assert getattr(bitbucket.ask(bitbucket.number()).pr, fact) == value


def test_a_diff_too_slow_to_check_for_conflicts_costs_only_that_fact(bitbucket):
    bitbucket.add_pr(participants=[APPROVES])
    bitbucket.fault = lambda request: "/conflicts" in request.path and refusal(555, "Timed out")
    found = bitbucket.ask(bitbucket.number()).pr
    assert (found.conflicts, found.review) == (None, Review.APPROVED)


def test_a_finished_pr_is_matched_by_the_start_of_its_hash(bitbucket):
    bitbucket.add_pr(state="MERGED")
    assert bitbucket.ask(bitbucket.branch(commits=(f"{1:012x}{'a' * 28}",))).pr.number == 1
    assert bitbucket.ask(bitbucket.branch(commits=("b" * 40,))) is None


def test_a_forks_pr_is_found_behind_pages_of_other_peoples(bitbucket):
    bitbucket.page_size = 2
    bitbucket.add_repository("me/app", parent="dev/app")
    ours = bitbucket.add_pr(head="me/app")
    for _ in range(5):
        bitbucket.add_pr(head="other/app")
    assert bitbucket.ask(bitbucket.branch(path="me/app")).query == bitbucket.number(ours)
    assert bitbucket.ask(bitbucket.branch()) is None
    bitbucket.fault = lambda request: request.query.get("after") == "4" and Response(b"", 500)
    assert "HTTP 500" in bitbucket.ask(bitbucket.branch(path="me/app")).reason
    bitbucket.fault, bitbucket.page_size = None, 1
    assert "by its link" in bitbucket.ask(bitbucket.branch(path="me/app")).reason


@pytest.mark.parametrize("link", ["{other}/2.0/x", "{own}@{host}/2.0/x", "//{host}/2.0/x"])
def test_a_next_page_on_another_server_is_not_fetched(bitbucket, link):
    with FakeForge() as other:
        following = link.format(other=other.url, own=bitbucket.url, host=other.host)
        page = Response({"values": [], "next": following})
        bitbucket.fault = lambda request: request.path.endswith("/pullrequests") and page
        assert "do not follow" in bitbucket.ask(bitbucket.branch()).reason
        assert other.requests == []


def test_feedback(bitbucket):
    place = {"path": "app.py", "to": None, "from": 4, "outdated": True}
    failed = status("FAILED", name="Tests", url="https://ci.example.invalid/1", description="2 bad")
    comments = [comment(3, 2, user=None), comment(1, inline=place, deleted=True), comment(2, 1)]
    bitbucket.add_pr(lists={"comments": comments, "statuses": [failed, status("SUCCESSFUL", "x")]})
    assert bitbucket.lookup.feedback(bitbucket.number()) == Feedback(
        (FailedCheck("Tests", "https://ci.example.invalid/1", "2 bad"),),
        (Thread((Comment("Rev", "Text 2"), Comment("", "Text 3")), "app.py", 4, True),),
    )


@pytest.mark.parametrize(
    ("token", "headers", "hourly"),
    [(TOKEN, {}, 500), (None, {}, 30), (TOKEN, {"X-RateLimit-NearLimit": "true"}, 100)],
)
def test_polls_are_spaced_to_a_share_of_the_hours_requests(bitbucket, token, headers, hourly):
    bitbucket.token, bitbucket.headers = token, headers
    bitbucket.ask(bitbucket.number(bitbucket.add_pr(comment_count=0)))
    assert len(bitbucket.requests) == 4
    assert bitbucket.lookup.min_interval(bitbucket.repository()) == 3_600 * 4 / hourly


def test_a_rate_limit_with_no_time_given_holds_it_off(bitbucket):
    bitbucket.fault = lambda _: refusal(429, "Rate limit for this resource has been exceeded")
    for _ in range(2):
        assert "waiting until" in bitbucket.ask(bitbucket.number()).reason
    assert len(bitbucket.requests) == 1


@pytest.mark.parametrize(
    ("token", "header", "refused", "who"),
    [
        (API_TOKEN, f"Basic {BASIC}", None, " as Dev Eloper"),
        (API_TOKEN, f"Basic {BASIC}", "Your credentials lack required privilege scopes.", ""),
        (TOKEN, f"Bearer {TOKEN}", None, " as Dev Eloper"),
        (
            TOKEN,
            f"Bearer {TOKEN}",
            "This API is not accessible by this authentication mechanism",
            "",
        ),
    ],
    ids=["API token", "API token without read:user", "OAuth token", "access token"],
)
def test_connecting(bitbucket, monkeypatch, token, header, refused, who):
    kept = {}
    monkeypatch.setattr(vault, "write", kept.__setitem__)
    bitbucket.fault = lambda _: refused and refusal(403, refused)
    said = Accounts().connect("bitbucket", bitbucket.url, token)
    assert said == f"Connected to {bitbucket.host}{who}. The token is in the keyring."
    assert bitbucket.requests[0].headers["Authorization"] == header
    assert kept == {bitbucket.url: token}


@pytest.mark.parametrize(
    ("code", "words"),
    [(401, "EMAIL:TOKEN"), (403, r"No: \[token\] \[token\]"), (404, "Data Center")],
)
def test_a_refused_credential_is_explained_and_not_repeated(bitbucket, code, words):
    bitbucket.fault = lambda _: refusal(code, f"No: {TOKEN} {BASIC}")
    with pytest.raises(LeapError, match=words):
        Accounts().connect("bitbucket", bitbucket.url, API_TOKEN)


def test_the_hosted_site_needs_no_connecting_and_its_api_has_a_host_of_its_own(monkeypatch):
    monkeypatch.setenv("BITBUCKET_TOKEN", API_TOKEN)
    shop = Repository("bitbucket.org", "acme/shop")
    assert parse_remote("ssh://git@altssh.bitbucket.org:443/acme/shop.git") == shop
    assert parse_pr_url("bitbucket.org/acme/shop/pull-requests/87/diff") == NumberQuery(shop, 87)
    assert token_page(guess_kind(shop.host), shop.host).startswith("https://id.atlassian.com/")
    account, asked = Accounts().for_repository(shop), []
    assert (account.kind, account.token) == ("bitbucket", API_TOKEN)
    session = SimpleNamespace(
        account=account,
        get=lambda url: asked.append(url) or Reply("Dev", {}),
        read=lambda name, kind: kind(name),
    )
    Bitbucket.client(session).whoami()
    assert asked == ["https://api.bitbucket.org/2.0/user"]
