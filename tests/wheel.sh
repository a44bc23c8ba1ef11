#!/bin/sh
# `make test-wheel`: the built wheel, alone in a new environment, runs the main job.
set -eu
python=$1
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"$python" -m pip wheel -qq --no-deps -w "$work" "$root"
"$python" -m venv "$work/venv"
"$work/venv/bin/pip" install -qq "$work"/sense_lab-*.whl
mkdir "$work/lab"
cd "$work/lab"
PATH="$work/venv/bin:$PATH"

sense-lab init -plans ticket
sense-lab check
code=0
sense-lab repo -until "$root/lab" -id demo 2>/dev/null || code=$?
if [ "$code" = 5 ]; then sense-lab pay -until demo 2>/dev/null || code=$?; fi
case $code in 3 | 4) ;; *) echo "the main job ended on $code" >&2; exit 1 ;; esac
sense-lab audit
sense-lab page
echo 'agents: {other: {acp: [sh]}}' >lab.yaml
sense-lab check -agent other 2>&1 | grep -qF "pip install '.[acp]'" ||
  { echo "check does not ask for the acp extra" >&2; exit 1; }
echo "The wheel runs the main job."
