"""A fleet whose source has a forge for its origin, and whose tickets came from issues there."""

from tests.fleet.rig import Fleet, ticket
from tests.world import write


class Published(Fleet):
    """`issues` maps each ticket's id to the number of its issue."""

    def __init__(self, world, forge, names, script=None, settings="", **options):
        super().__init__(world, {}, script, settings=f"forge: {forge.kind}\n{settings}", **options)
        self.forge, self.issues = forge, {}
        write(world.root, {"bin/gh": "#!/bin/sh\nexit 1\n"})  # in front of any real one
        world.env["PATH"] = f"{world.root}/bin:{world.env['PATH']}"
        forge.seed(world, self.source)
        world.git(self.source, "config", "user.name", "test")
        world.git(self.source, "config", "user.email", "test@localhost")
        for name in names:
            self.add(name)

    def add(self, name):
        self.issues[name] = self.forge.issue(f"Make {name}")
        header = f"issue: {self.forge.address}/issues/{self.issues[name]}"
        write(self.folder, {f"{name}.md": ticket(name, header)})

    def publish(self, *flags, env=None):
        env = self.forge.env if env is None else env
        return self.world.cli("publish", "sprint", "-json", *flags, env=env)

    def comment(self, name):
        [only] = self.forge.comments(self.issues[name])
        return only["body"]

    def stored(self):
        """Every byte that the lab, the agent or the user's repository has kept."""
        folders = self.world.lab, self.world.home, self.out, self.source
        return b"".join(p.read_bytes() for f in folders for p in f.rglob("*") if p.is_file())


def writes(github):
    return [f"{r.method} {r.path}" for r in github.requests if r.method != "GET" and _writes(r)]


def _writes(request):
    return not request.path.endswith(("git-upload-pack", "graphql"))
