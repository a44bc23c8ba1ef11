"""A real Gitea on loopback, and a repository on it."""

import contextlib
import itertools
import os
import signal
import socket
import subprocess

import httpx

from tests.forge.hosting import LAB, OWNER, PROGRAMS, REVIEWER, STRANGER, Hosted
from tests.world import wait_for

PASSWORD = "made-up-password"
# Gitea refuses root, so root starts it as an ordinary user of a namespace of its own.
AS_A_USER = (
    "bwrap",
    "--unshare-user",
    "--uid",
    "1000",
    "--dev-bind",
    "/",
    "/",
    "--die-with-parent",
)
VERDICTS = {"changes": "REQUEST_CHANGES", "comment": "COMMENT", "approve": "APPROVED"}
SETTINGS = """
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
LFS_START_SERVER = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[log]
LEVEL = Warn
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class GiteaServer:
    """Gitea with all its files in `home`, and none of this machine's variables."""

    def __init__(self, home):
        port = free_port()
        self.home, self.site = home, f"http://127.0.0.1:{port}"
        self.client = httpx.Client(base_url=f"{self.site}/api/v1", trust_env=False, timeout=60)
        self.names = (f"demo{n}" for n in itertools.count(1))
        self.tokens = {}
        (home / "app.ini").write_text(SETTINGS.format(port=port))

    @contextlib.contextmanager
    def running(self):
        self.run("migrate")
        account = ("--username", "root", "--password", PASSWORD, "--email", "root@example.com")
        self.run("admin", "user", "create", "--admin", "--must-change-password=false", *account)
        process = self.start("web")
        try:
            wait_for(lambda: self.answers(process))
            for user in (OWNER, LAB, REVIEWER, STRANGER):
                self.register(user)
            yield self
        finally:
            self.client.close()
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def start(self, *args):
        argv = [PROGRAMS / "gitea", "-w", self.home, "-c", self.home / "app.ini", *args]
        if os.geteuid() == 0:
            argv = [*AS_A_USER, *argv]
        path = os.pathsep.join((str(PROGRAMS), "/usr/local/bin", "/usr/bin", "/bin"))
        with (self.home / "log").open("ab") as log:
            return subprocess.Popen(
                argv,
                cwd=self.home,
                env={"PATH": path, "HOME": str(self.home), "TMPDIR": str(self.home)},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=0,
            )

    def run(self, *args):
        assert self.start(*args).wait() == 0, (self.home / "log").read_text()

    def answers(self, process):
        assert process.poll() is None, (self.home / "log").read_text()
        try:
            return self.client.get("/version").is_success
        except httpx.TransportError:
            return False

    def register(self, user):
        account = {"username": user, "password": PASSWORD, "email": f"{user}@example.com"}
        account["must_change_password"] = False
        self.client.post("/admin/users", json=account, auth=("root", PASSWORD)).raise_for_status()
        self.tokens[user] = self.new_token(user, "all")

    def new_token(self, user, *scopes):
        wanted = {"name": os.urandom(8).hex(), "scopes": scopes}
        answer = self.client.post(f"/users/{user}/tokens", json=wanted, auth=(user, PASSWORD))
        return answer.raise_for_status().json()["sha1"]

    def send(self, user, method, path, fields=None):
        headers = {"Authorization": f"token {self.tokens[user]}"}
        return self.client.request(method, path, json=fields, headers=headers)


class GiteaRepository(Hosted):
    kind = "gitea"

    def __init__(self, server):
        name = next(server.names)
        login = server.site.replace("//", f"//{OWNER}:{server.tokens[OWNER]}@")
        way_in = f"{login}/{OWNER}/{name}.git"
        super().__init__(server.site, name, server.tokens[LAB], "GITEA_TOKEN", way_in)
        self.server, self.name, self.path = server, name, f"/repos/{OWNER}/{name}"
        self.labels = {}
        server.send(OWNER, "POST", "/user/repos", {"name": name}).raise_for_status()
        for user in (LAB, REVIEWER):
            self.call("PUT", f"/collaborators/{user}", permission="write")

    def call(self, method, path, by=OWNER, **fields):
        answer = self.server.send(by, method, self.path + path, fields or None)
        assert answer.is_success, (answer, answer.text)
        return answer.json() if answer.content else None

    def seed(self, world, folder):
        super().seed(world, folder)
        # Gitea learns of a push a moment after it has ended.
        wait_for(lambda: not self.call("GET", "")["empty"])

    def make_private(self):
        self.call("PATCH", "", private=True)

    def issue(self, title, body="", labels=(), closed=False):
        for name in labels:
            if name not in self.labels:
                self.labels[name] = self.call("POST", "/labels", name=name, color="#888888")["id"]
        ids = [self.labels[name] for name in labels]
        made = self.call("POST", "/issues", title=title, body=body, labels=ids, closed=closed)
        return made["number"]

    def depend(self, number, on):
        self.call("POST", f"/issues/{number}/dependencies", owner=OWNER, repo=self.name, index=on)

    def comment(self, number, text, by=REVIEWER):
        return self.call("POST", f"/issues/{number}/comments", by, body=text)["id"]

    def comments(self, number):
        return self.call("GET", f"/issues/{number}/comments")

    def is_closed(self, number):
        return self.call("GET", f"/issues/{number}")["state"] == "closed"

    def pull(self, number):
        return self.call("GET", f"/pulls/{number}")

    def pulls(self):
        # The list's heads lag behind a push, and a single pull request's does not.
        numbers = sorted(pull["number"] for pull in self.call("GET", "/pulls?state=all&limit=50"))
        return [self.pull(number) for number in numbers]

    def open_pull(self, head, title, body=""):
        return self.call("POST", "/pulls", head=head, base="main", title=title, body=body)["number"]

    def edit_pull(self, number, **fields):
        self.call("PATCH", f"/pulls/{number}", **fields)

    def review(self, number, body, comments=(), state="changes", by=REVIEWER):
        self.wait_for_head(number)
        path = f"/pulls/{number}/reviews"
        inline = [{"path": file, "new_position": n, "body": text} for file, n, text in comments]
        made = self.call("POST", path, by, body=body, event=VERDICTS[state], comments=inline)
        return sorted(each["id"] for each in self.call("GET", f"{path}/{made['id']}/comments"))

    def resolve(self, comment_id):
        """The API cannot do this, so the reviewer signs in and presses the button."""
        with httpx.Client(trust_env=False, follow_redirects=True, timeout=60) as browser:
            login = {"user_name": REVIEWER, "password": PASSWORD}
            browser.post(f"{self.server.site}/user/login", data=login).raise_for_status()
            form = {"action": "Resolve", "comment_id": comment_id, "origin": "timeline"}
            form["_csrf"] = browser.cookies["_csrf"]
            pressed = browser.post(f"{self.address}/issues/resolve_conversation", data=form)
            pressed.raise_for_status()

    def status(self, commit, name, state, description=""):
        self.call("POST", f"/statuses/{commit}", context=name, state=state, description=description)

    def tip(self, branch):
        # This lists every ref that starts so, and answers 404 where there is none.
        wanted = f"refs/heads/{branch}"
        answer = self.server.send(OWNER, "GET", f"{self.path}/git/{wanted}")
        if answer.status_code == 404:
            return None
        tips = {ref["ref"]: ref["object"]["sha"] for ref in answer.raise_for_status().json()}
        return tips.get(wanted)

    def merge(self, number):
        self.wait_for_head(number)

        def is_merged():
            path = f"{self.path}/pulls/{number}/merge"
            answer = self.server.send(OWNER, "POST", path, {"Do": "merge"})
            assert answer.is_success or "try again later" in answer.text, answer.text
            return answer.is_success

        wait_for(is_merged)

    def wait_for_head(self, number):
        """A pull request follows its branch a moment after the push."""
        tip = self.tip(self.pull(number)["head"]["ref"])
        path = f"/git/refs/pull/{number}/head"
        wait_for(lambda: self.call("GET", path)[0]["object"]["sha"] == tip)
