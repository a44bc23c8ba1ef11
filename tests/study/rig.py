"""A lab with a study of a few scenarios, whose agent is a shell script."""

import json

from tests.world import write

SOURCE = {f"pkg/m{n}.py": "".join(f"v{line} = 0\n" for line in range(1, 9)) for n in range(5)}
GOLD = [f"pkg/m{n}.py:{line}" for n in range(5) for line in (2, 7)]
# A run is known as SUBJECT.QUESTION. It cites as many gold rows as the file of that name says, or
# else that of its subject; and first does what the file ending in .sh says.
AGENT = """#!/bin/sh
cat > "$TMPDIR/prompt"
who=none; [ "$LAB_ARM" = tool ] && who=$(finder)
run=$who.$(sed -n 's/.*question \\([0-9]*\\).*/\\1/p' "$TMPDIR/prompt")
echo "$run $LAB_MODEL" >> "$DESK/launches"
echo '{"cost_usd": 0.25}' > "$LAB_USAGE"
for script in "$DESK/$run.sh" "$DESK/all.sh"; do [ -e "$script" ] && . "$script"; done
head -n "$(cat "$DESK/$run" 2>/dev/null || cat "$DESK/$who")" "$DESK/gold" > "$LAB_ARTIFACT"
"""


def scenario(number, **more):
    steps = [{"prompt": f"This is question {number}."}]
    return json.dumps({"name": f"s{number}", "steps": steps, "gold": GOLD, **more})


class Study:
    def __init__(self, world, count=1, **keys):
        self.world, self.desk = world, world.root / "desk"
        self.source = world.repository(SOURCE)
        agent = {"command": ["./agent.sh"], "env": {"DESK": str(self.desk)}}
        subjects = {"finder": {"command": ["./bin/finder"]}}
        self.settings = {"agent": "mine", "agents": {"mine": agent}, "subjects": subjects}
        self.keys = {"repo": "../sources/demo", "scenarios": ["scenarios/*.yaml"]}
        self.configure()
        self.design(**{"subjects": ["none", "finder"], "metric": "recall", **keys})
        write(world.lab, {"agent.sh": AGENT, "bin/finder": "#!/bin/sh\necho finder\n"})
        write(world.lab, {f"scenarios/s{n}.yaml": scenario(n) for n in range(count)})
        self.script(none="2", finder="5", launches="", gold="\n".join(GOLD) + "\n")

    def configure(self, **settings):
        self.settings |= settings
        write(self.world.lab, {"lab.yaml": json.dumps(self.settings)})

    def design(self, **keys):
        self.keys |= keys
        write(self.world.lab, {"study.yaml": json.dumps(self.keys, indent=1)})

    def script(self, files=(), **more):
        write(self.desk, dict(files) | more)

    def run(self, *flags):
        return self.world.cli("study", "study.yaml", "-json", *flags)

    def finish(self, *flags):
        done = self.run("-yes", *flags)
        assert done.code == 3, done
        return done.json

    @property
    def launches(self):
        return [line.strip() for line in (self.desk / "launches").read_text().splitlines()]
