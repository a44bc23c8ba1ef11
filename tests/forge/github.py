"""A stand-in for one repository on GitHub: what it holds, and what people do to it.

`github_api.py` serves it. What people do here goes past the server, so it is not logged, and a
hook may do it.
"""

import itertools
import os
import re
import subprocess
from collections import defaultdict
from datetime import UTC, datetime, timedelta

from tests.forge.front import Front
from tests.forge.github_api import GitHubApi
from tests.forge.hosting import LAB, OWNER, REVIEWER, STRANGER, Hosted

NAME = "demo"
VERDICTS = {"changes": "CHANGES_REQUESTED", "comment": "COMMENTED", "approve": "APPROVED"}
ASSOCIATIONS = {OWNER: "OWNER", LAB: "COLLABORATOR", REVIEWER: "COLLABORATOR", STRANGER: "NONE"}
# GitHub's ids no longer fit 32 bits.
FIRST_ID = 3_000_000_000


class GitHubRepository(Hosted):
    kind = "github"

    def __init__(self, root):
        self.name, self.full_name = NAME, f"{OWNER}/{NAME}"
        self.root, self.bare = root, root / f"{self.full_name}.git"
        self.front = Front(GitHubApi(self).answer)
        self.requests = self.front.requests
        super().__init__(self.front.site, NAME, "ghp_" + "madeUp" * 6, "GH_TOKEN", self.bare)
        self.private, self.page_size = False, 100
        self.ids = itertools.count(FIRST_ID)
        self.issues, self.pull_parts, self.labels, self.resolved = {}, {}, {}, set()
        # Each by the number of its issue or pull request.
        self.blockers, self.children, self.remarks = (defaultdict(list) for _ in range(3))
        self.reviews, self.inline = defaultdict(list), defaultdict(list)
        # Each by commit, and then by name.
        self.statuses, self.check_runs = defaultdict(dict), defaultdict(dict)
        self.git_env = {"PATH": os.environ["PATH"], "HOME": str(root), "GIT_CONFIG_NOSYSTEM": "1"}
        self.bare.mkdir(parents=True)
        self.git("init", "-q", "--bare", "-b", "main")

    def git(self, *args):
        argv = ["git", "-c", f"user.name={OWNER}", "-c", "user.email=owner@example.com", *args]
        output = subprocess.check_output(argv, cwd=self.bare, env=self.git_env)
        return output.decode(errors="replace").removesuffix("\n")

    def before(self, hook):
        """Call `hook` with each request before it is served. `Front` says what it may return."""
        self.front.before = hook

    def after(self, hook):
        """Call `hook` with each request once it is served, before the answer goes out."""
        self.front.after = hook

    def written(self, by, body, page):
        """The keys of whatever someone writes. Each is a second newer than the last."""
        key = next(self.ids)
        time = datetime(2025, 1, 1, tzinfo=UTC) + timedelta(seconds=key - FIRST_ID)
        return {
            "id": key,
            "node_id": f"node{key}",
            "body": body,
            "user": {"login": by, "type": "User"},
            "author_association": ASSOCIATIONS[by],
            "html_url": f"{self.address}/{page.format(key)}",
            **dict.fromkeys(("created_at", "updated_at"), f"{time:%Y-%m-%dT%H:%M:%SZ}"),
        }

    def make_private(self):
        self.private = True

    def issue(self, title, body="", labels=(), closed=False, by=OWNER):
        number = len(self.issues) + 1
        for name in labels:
            self.labels.setdefault(name, {"id": next(self.ids), "name": name})
        self.issues[number] = self.written(by, body or None, f"issues/{number}") | {
            "number": number,
            "title": title,
            "state": "closed" if closed else "open",
            "labels": [self.labels[name] for name in labels],
            "repository_url": f"{self.front.site}/api/v3/repos/{self.full_name}",
        }
        return number

    def depend(self, number, on):
        self.blockers[number].append(self.issues[on])

    def sub_issue(self, number, of):
        self.children[of].append(self.issues[number])

    def comment(self, number, text, by=REVIEWER):
        self.remarks[number].append(self.written(by, text, f"issues/{number}#issuecomment-{{}}"))
        return self.remarks[number][-1]["id"]

    def comments(self, number):
        return [dict(comment) for comment in self.remarks[number]]

    def is_closed(self, number):
        return self.issues[number]["state"] == "closed"

    def pull(self, number):
        issue, part = self.issues[number], self.pull_parts[number]
        if issue["state"] == "open":
            for side in ("head", "base"):
                tip = self.tip(part[side]["ref"]) or part[side]["sha"]
                part[side] = part[side] | {"sha": tip}
        whole = issue | part | issue["pull_request"]
        del whole["pull_request"], whole["repository_url"]
        return whole | {"merged": bool(whole["merged_at"])}

    def pulls(self):
        return [self.pull(number) for number in self.pull_parts]

    def open_pull(self, head, title, body="", base="main", by=OWNER):
        number = self.issue(title, body, by=by)
        page = {"html_url": f"{self.address}/pull/{number}"}
        self.issues[number] |= page | {"pull_request": page | {"merged_at": None}}
        # As an issue it has another node, which is no PullRequest.
        self.pull_parts[number] = {
            "node_id": f"pull{number}",
            "head": self.side(head),
            "base": self.side(base),
            "draft": False,
        }
        return number

    def side(self, branch):
        repo = {"name": NAME, "full_name": self.full_name, "owner": {"login": OWNER}}
        return {"ref": branch, "label": f"{OWNER}:{branch}", "sha": self.tip(branch), "repo": repo}

    def edit_pull(self, number, **fields):
        self.pull(number)  # A closed one keeps the head that it had.
        self.issues[number] |= fields

    def review(self, number, body, comments=(), state="changes", by=REVIEWER):
        pull = self.pull(number)
        head = pull["head"]["sha"]
        review = self.written(by, body, f"pull/{number}#pullrequestreview-{{}}")
        del review["updated_at"]
        review["submitted_at"] = review.pop("created_at")
        self.reviews[number].append(review | {"state": VERDICTS[state], "commit_id": head})
        made = [
            self.written(by, text, f"pull/{number}#discussion_r{{}}")
            | {"pull_request_review_id": review["id"], "path": path, "side": "RIGHT"}
            | {"original_line": line, "original_commit_id": head}
            | {"diff_hunk": self.hunk(pull, path, line)}
            for path, line, text in comments
        ]
        self.inline[number] += made
        return [comment["id"] for comment in made]

    def hunk(self, pull, path, line):
        """The hunk that holds `line`, as far as that line."""
        diff = self.git("diff", f"{pull['base']['sha']}...{pull['head']['sha']}", "--", path)
        rows, at = [], 0
        for row in diff[diff.find("\n@@") + 1 :].split("\n"):
            if header := re.match(r"@@ \S+ \+(\d+)", row):
                rows, at = [], int(header[1]) - 1
            rows.append(row)
            if row.startswith(("+", " ")):
                at += 1
                if at == line:
                    return "\n".join(rows)
        raise AssertionError(f"GitHub takes no comment on {path}:{line}, which is not in the diff")

    def review_comments(self, number):
        """`line` is where the line now is, or null once it has been changed."""
        head = self.pull(number)["head"]["sha"]
        comments = []
        for comment in self.inline[number]:
            diff = self.git(
                "diff", "-U0", comment["original_commit_id"], head, "--", comment["path"]
            )
            line = moved(comment["original_line"], diff)
            comments.append(comment | {"line": line, "commit_id": head})
        return comments

    def reply(self, comment_id, text, by=REVIEWER):
        [(number, first)] = [
            (n, each) for n in self.inline for each in self.inline[n] if each["id"] == comment_id
        ]
        self.review(number, "", state="comment", by=by)
        reply = first | self.written(by, text, f"pull/{number}#discussion_r{{}}")
        reply["pull_request_review_id"] = self.reviews[number][-1]["id"]
        self.inline[number].append(reply | {"in_reply_to_id": comment_id})
        return reply["id"]

    def resolve(self, comment_id):
        self.resolved.add(comment_id)

    def status(self, commit, name, state, description=""):
        self.statuses[commit][name] = {
            "id": next(self.ids),
            "context": name,
            "state": state,
            "description": description or None,
            "target_url": None,
        }

    def check_run(self, commit, name, status, conclusion=None, title=None, summary=None):
        key = next(self.ids)
        self.check_runs[commit][name] = {
            "id": key,
            "name": name,
            "head_sha": commit,
            "status": status,
            "conclusion": conclusion,
            "output": {"title": title, "summary": summary, "text": None},
            "html_url": f"{self.address}/runs/{key}",
            "details_url": None,
        }

    def tip(self, branch):
        refs = self.git("for-each-ref", "--format=%(refname:strip=2) %(objectname)", "refs/heads")
        return dict(line.split() for line in refs.splitlines()).get(branch)

    def merge(self, number):
        pull = self.pull(number)
        assert pull["state"] == "open"
        base, head = pull["base"]["sha"], pull["head"]["sha"]
        tree = self.git("merge-tree", "--write-tree", base, head)
        merged = self.git("commit-tree", tree, "-p", base, "-p", head, "-m", f"Merge #{number}")
        self.git("update-ref", f"refs/heads/{pull['base']['ref']}", merged, base)
        self.issues[number]["state"] = "closed"
        self.issues[number]["pull_request"]["merged_at"] = pull["created_at"]
        if pull["base"]["ref"] != "main":
            return
        # More eager than GitHub, which may pass over code: a test should not lean on that.
        issue = rf"(?:(?:{self.full_name})?#|{re.escape(self.address)}/issues/)(\d+)\b"
        closing = rf"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+{issue}"
        for named in map(int, re.findall(closing, pull["body"] or "")):
            if named in self.issues:
                self.issues[named]["state"] = "closed"


def moved(line, diff):
    """Where `line` is after `diff`, which has no context. None if the diff changes it."""
    shift = 0
    for start, old, new in re.findall(r"(?m)^@@ -(\d+),?(\d*) \+\d+,?(\d*) @@", diff):
        start, old, new = int(start), int(old or 1), int(new or 1)
        if start <= line < start + old:
            return None
        if start < line:
            shift += new - old
    return line + shift
