"""Bitbucket Cloud's documented replies, on loopback."""

import re
from urllib.parse import urlencode

from tests.support.fake_forges import FakeForge, Response

_BRANCH = re.compile(r'source\.branch\.name = "((?:[^"\\]|\\.)*)" AND (.*)')
_FILTERED_STATES = {"OPEN", "MERGED", "DECLINED", "SUPERSEDED"}


def refusal(status, message):
    return Response({"type": "error", "error": {"message": message}}, status)


class FakeBitbucket(FakeForge):
    kind = "bitbucket"

    def __init__(self):
        super().__init__()
        self.routes = {"/2.0/user": {"display_name": "Dev Eloper"}}
        self.page_size = 100
        self.add_repository("dev/app")

    def route(self, rest="", path="dev/app"):
        return f"/2.0/repositories/{path}{rest}"

    def add_repository(self, path, parent=None):
        self.routes[self.route("", path)] = {
            "full_name": path,
            "mainbranch": {"name": "main"},
            "parent": parent and {"full_name": parent},
        }
        self.routes[self.route("/pullrequests", path)] = []

    def add_pr(self, branch="feat", path="dev/app", *, head=None, lists=None, **fields):
        listed = self.routes[self.route("/pullrequests", path)]
        number = len(listed) + 1
        source = {
            "branch": {"name": branch},
            "commit": {"hash": f"{number:012x}"},
            "repository": {"full_name": head or path},
        }
        links = {"html": {"href": f"{self.url}/{path}/pull-requests/{number}"}}
        pull = {"id": number, "state": "OPEN", "title": "A change", "source": source}
        pull |= {"links": links, **fields}
        listed.insert(0, {key: each for key, each in pull.items() if key != "participants"})
        own = self.route(f"/pullrequests/{number}", path)
        self.routes[own] = pull
        usual = {"statuses": [], "comments": [], "conflicts": []}
        self.routes |= {f"{own}/{name}": each for name, each in (usual | (lists or {})).items()}
        return number

    def respond(self, request):
        if request.path.endswith("/conflicts"):
            return Response(b"", 302, {"Location": f"{self.url}{request.path}/of-revspec"})
        body = self.routes.get(request.path.removesuffix("/of-revspec"))
        if not isinstance(body, list):
            return refusal(404, "Resource not found") if body is None else Response(body)
        size = int(request.query.get("pagelen", 10))
        if request.path.endswith("/pullrequests"):
            if not (asked := _BRANCH.fullmatch(request.query["q"])) or size > 50:
                return refusal(400, "Invalid query or pagelen")
            name = re.sub(r"\\(.)", r"\1", asked[1])
            states = set(re.findall(r'state = "(\w+)"', asked[2]))
            # As Atlassian's tracker reports, in BCLOUD-22703 and BCLOUD-23659.
            if states - _FILTERED_STATES:
                return refusal(500, "Something went wrong")
            body = [pr for pr in body if not pr.get("draft") or "draft = true" in asked[2]]
            body = [
                pr
                for pr in body
                if pr["source"]["branch"]["name"] == name and pr["state"] in states
            ]
        # Its `next` links are opaque, so no client can count on a page number.
        start = int(request.query.get("after", 0))
        end = start + min(size, self.page_size)
        following = f"{self.url}{request.path}?{urlencode(request.query | {'after': end})}"
        return Response({"values": body[start:end]} | ({"next": following} if body[end:] else {}))
