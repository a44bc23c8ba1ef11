"""The stand-in's endpoints, after GitHub's REST documentation, and git over HTTP."""

import base64
import re
import subprocess
from urllib.parse import urlencode

from tests.forge.hosting import LAB, OWNER

LONGEST_BODY, LONGEST_TITLE = 65_536, 256
# GitHub's Link headers name a repository by its id.
BY_ID = "/api/v3/repositories/1"
THREADS = """node(id: $id) { ... on PullRequest { reviewThreads(first: 100, after: $after) {
    nodes { isResolved comments(first: 1) { nodes { id } } }
    pageInfo { hasNextPage endCursor } } } }"""
ROUTES = {
    "GET ": "repository",
    "GET /labels": "labels",
    "GET /issues": "issues",
    r"GET /issues/(\d+)": "issue",
    r"GET /issues/(\d+)/dependencies/blocked_by": "blocked_by",
    r"GET /issues/(\d+)/sub_issues": "sub_issues",
    r"GET /issues/(\d+)/comments": "comments",
    r"POST /issues/(\d+)/comments": "add_comment",
    r"PATCH /issues/comments/(\d+)": "edit_comment",
    "GET /pulls": "pulls",
    "POST /pulls": "add_pull",
    r"GET /pulls/(\d+)": "pull",
    r"PATCH /pulls/(\d+)": "edit_pull",
    r"GET /pulls/(\d+)/reviews": "reviews",
    r"GET /pulls/(\d+)/comments": "review_comments",
    "GET /commits/(.+)/check-runs": "check_runs",
    "GET /commits/(.+)/status": "status",
}


class Declined(Exception):
    def __init__(self, status, message, **more):
        self.reply = status, {}, {"message": message, "status": str(status), **more}


def invalid(resource, **error):
    error = {"resource": resource, "code": "custom", **error}
    return Declined(422, "Validation Failed", errors=[error])


def found(table, key):
    if int(key) not in table:
        raise Declined(404, "Not Found")
    return int(key)


def fields_of(request, resource, *required):
    try:
        fields = request.json
    except ValueError:
        raise Declined(400, "Problems parsing JSON") from None
    for name in required:
        if not fields.get(name):
            raise invalid(resource, field=name, code="missing_field")
    for name, most in (("body", LONGEST_BODY), ("title", LONGEST_TITLE)):
        if len(fields.get(name) or "") > most:
            message = f"{name} is too long (maximum is {most} characters)"
            raise invalid(resource, field=name, message=message)
    return fields


def in_state(request, rows):
    """The rows in the state that is asked for, the newest first unless it asks otherwise."""
    state = request.query.get("state", "open")
    if state not in ("open", "closed", "all"):
        raise invalid("Issue", field="state", code="invalid")
    rows = [row for row in rows if state in ("all", row["state"])]
    return rows if request.query.get("direction") == "asc" else rows[::-1]


def squeezed(query):
    return re.sub(r"[\s,]", "", query)


class GitHubApi:
    def __init__(self, repo):
        self.repo = repo

    def answer(self, request):
        try:
            if not request.headers["User-Agent"]:
                return 403, {"Content-Type": "text/html"}, b"A request needs a User-Agent header."
            if request.path.startswith("/api/"):
                return self.api(request)
            return self.git(request)
        except Declined as declined:
            return declined.reply

    def api(self, request):
        token = self.repo.token
        login = request.headers["Authorization"]
        if login and not re.fullmatch(f"(?i:bearer|token) {token}", login):
            raise Declined(401, "Bad credentials")
        line = f"{request.method} {request.path}"
        here = re.fullmatch(
            f"(?:/api/v3/repos/(?i:{self.repo.full_name})|{BY_ID})(/.*|)", request.path
        )
        if here and self.repo.private and not login:
            raise Declined(404, "Not Found")
        if not login and (request.method != "GET" or line == "GET /api/v3/user"):
            raise Declined(401, "Requires authentication")
        if line == "GET /api/v3/user":
            return 200, {}, {"login": LAB, "type": "User"}
        if line == "POST /api/graphql":
            return 200, {}, self.threads(fields_of(request, "Query"))
        for pattern, name in ROUTES.items():
            if here and (route := re.fullmatch(pattern, f"{request.method} {here[1]}")):
                return getattr(self, name)(request, *route.groups())
        raise Declined(404, "Not Found")

    def paged(self, request, rows):
        size = min(int(request.query.get("per_page", 30)), self.repo.page_size)
        page, last = int(request.query.get("page", 1)), -(-len(rows) // size)
        pages = {}
        if page > 1:
            pages |= {"prev": page - 1, "first": 1}
        if page < last:
            pages |= {"next": page + 1, "last": last}
        url = self.repo.front.site + re.sub("^/api/v3/repos/[^/]+/[^/]+", BY_ID, request.path)
        links = ", ".join(
            f'<{url}?{urlencode(request.query | {"page": n})}>; rel="{rel}"'
            for rel, n in pages.items()
        )
        return 200, {"Link": links} if links else {}, rows[(page - 1) * size : page * size]

    def repository(self, request):
        repo = self.repo
        body = {"id": 1, "name": repo.name, "full_name": repo.full_name, "owner": {"login": OWNER}}
        body |= {"private": repo.private, "default_branch": "main", "html_url": repo.address}
        if request.headers["Authorization"]:
            body["permissions"] = {"admin": False, "push": True, "pull": True}
        return 200, {}, body

    def labels(self, request):
        return self.paged(request, list(self.repo.labels.values()))

    def issues(self, request):
        wanted = set(request.query.get("labels", "").lower().split(",")) - {""}
        rows = [
            issue
            for issue in in_state(request, self.repo.issues.values())
            if wanted <= {label["name"].lower() for label in issue["labels"]}
        ]
        return self.paged(request, rows)

    def issue(self, request, number):
        return 200, {}, self.repo.issues[found(self.repo.issues, number)]

    def blocked_by(self, request, number):
        return self.paged(request, self.repo.blockers[found(self.repo.issues, number)])

    def sub_issues(self, request, number):
        return self.paged(request, self.repo.children[found(self.repo.issues, number)])

    def comments(self, request, number):
        return self.paged(request, self.repo.comments(found(self.repo.issues, number)))

    def add_comment(self, request, number):
        number = found(self.repo.issues, number)
        self.repo.comment(number, fields_of(request, "IssueComment", "body")["body"], by=LAB)
        return 201, {}, self.repo.comments(number)[-1]

    def edit_comment(self, request, key):
        comments = {each["id"]: each for listed in self.repo.remarks.values() for each in listed}
        comment = comments[found(comments, key)]
        comment["body"] = fields_of(request, "IssueComment", "body")["body"]
        return 200, {}, comment

    def pulls(self, request):
        rows = in_state(request, self.repo.pulls())
        # GitHub ignores a head that is not OWNER:BRANCH.
        if ":" in request.query.get("head", ""):
            rows = [row for row in rows if row["head"]["label"] == request.query["head"]]
        if "base" in request.query:
            rows = [row for row in rows if row["base"]["ref"] == request.query["base"]]
        for row in rows:
            del row["merged"]  # A list has only `merged_at`.
        return self.paged(request, rows)

    def pull(self, request, number):
        return 200, {}, self.repo.pull(found(self.repo.pull_parts, number))

    def add_pull(self, request):
        fields = fields_of(request, "PullRequest", "title", "head", "base")
        head, base = fields["head"].removeprefix(f"{OWNER}:"), fields["base"]
        for side, branch in (("base", base), ("head", head)):
            if not self.repo.tip(branch):
                raise invalid("PullRequest", field=side, code="invalid")
        for pull in self.repo.pulls():
            if (pull["state"], pull["head"]["ref"], pull["base"]["ref"]) == ("open", head, base):
                message = f"A pull request already exists for {OWNER}:{head}."
                raise invalid("PullRequest", message=message)
        if not self.repo.git("rev-list", f"refs/heads/{base}..refs/heads/{head}"):
            raise invalid("PullRequest", message=f"No commits between {base} and {head}")
        number = self.repo.open_pull(head, fields["title"], fields.get("body"), base, by=LAB)
        self.repo.pull_parts[number]["draft"] = fields.get("draft", False)
        return 201, {}, self.repo.pull(number)

    def edit_pull(self, request, number):
        number = found(self.repo.pull_parts, number)
        fields = fields_of(request, "PullRequest")
        if fields.get("state") == "open" and self.repo.pull(number)["merged"]:
            raise invalid("PullRequest", field="state", message="It has been merged.")
        known = fields.keys() & {"title", "body", "state"}
        self.repo.edit_pull(number, **{name: fields[name] for name in known})
        return 200, {}, self.repo.pull(number)

    def reviews(self, request, number):
        return self.paged(request, self.repo.reviews[found(self.repo.pull_parts, number)])

    def review_comments(self, request, number):
        return self.paged(request, self.repo.review_comments(found(self.repo.pull_parts, number)))

    def commit(self, ref, status):
        commit = self.repo.tip(ref) or ref
        if commit not in self.repo.git("rev-list", "--all").split():
            raise Declined(status, f"No commit found for SHA: {ref}")
        return commit

    def check_runs(self, request, ref):
        rows = list(self.repo.check_runs[self.commit(ref, 422)].values())
        status, headers, page = self.paged(request, rows)
        return status, headers, {"total_count": len(rows), "check_runs": page}

    def status(self, request, ref):
        commit = self.commit(ref, 404)
        rows = list(self.repo.statuses[commit].values())
        states = {row["state"] for row in rows}
        state = "pending"
        if states & {"failure", "error"}:
            state = "failure"
        elif states == {"success"}:
            state = "success"
        status, headers, page = self.paged(request, rows)
        body = {"state": state, "sha": commit, "total_count": len(rows), "statuses": page}
        return status, headers, body

    def threads(self, fields):
        """GraphQL, for its one fact that REST lacks. It reports an error under status 200."""
        if squeezed(THREADS) not in squeezed(fields.get("query", "")):
            return {"errors": [{"message": "The stand-in knows one query, and this is not it."}]}
        variables = fields.get("variables", {})
        numbers = {part["node_id"]: n for n, part in self.repo.pull_parts.items()}
        if variables.get("id") not in numbers:
            error = {"type": "NOT_FOUND", "message": "No node has that id."}
            return {"data": {"node": None}, "errors": [error]}
        comments = self.repo.inline[numbers[variables["id"]]]
        firsts = [each["id"] for each in comments if "in_reply_to_id" not in each]
        left = [key for key in firsts if key > int(variables.get("after") or 0)]
        page = left[: self.repo.page_size]
        nodes = [
            {"isResolved": key in self.repo.resolved, "comments": {"nodes": [{"id": f"node{key}"}]}}
            for key in page
        ]
        info = {"hasNextPage": page != left, "endCursor": str(page[-1]) if page else None}
        return {"data": {"node": {"reviewThreads": {"nodes": nodes, "pageInfo": info}}}}

    def git(self, request):
        service = "info/refs|git-upload-pack|git-receive-pack"
        route = re.fullmatch(rf"/{self.repo.full_name}(?:\.git)?/({service})", request.path)
        if not route:
            raise Declined(404, "Not Found")
        scheme, _, login = request.headers.get("Authorization", "").partition(" ")
        is_push = "git-receive-pack" in (route[1], request.query.get("service"))
        if is_push or login or self.repo.private:
            pair = base64.b64decode(login) if scheme.lower() == "basic" else b""
            if pair.partition(b":")[2] != self.repo.token.encode():
                return 401, {"WWW-Authenticate": 'Basic realm="GitHub"'}, b"Wrong or no token."
        variables = {
            "GIT_PROJECT_ROOT": str(self.repo.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": LAB,
            "REQUEST_METHOD": request.method,
            "PATH_INFO": f"/{self.repo.full_name}.git/{route[1]}",
            "QUERY_STRING": urlencode(request.query),
            "CONTENT_TYPE": request.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": request.headers.get("Content-Encoding", ""),
            "HTTP_GIT_PROTOCOL": request.headers.get("Git-Protocol", ""),
        }
        env = self.repo.git_env | variables
        argv = ["git", "http-backend"]
        done = subprocess.run(argv, input=request.body, env=env, capture_output=True)
        head, _, body = done.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return int(headers.pop("Status", "200")[:3]), headers, body
