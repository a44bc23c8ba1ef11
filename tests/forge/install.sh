#!/bin/sh
# Install Gitea and actionlint from conda-forge into .forge, unless they are there already.
set -eu
target=$(cd "$(dirname "$0")/../.." && pwd)/.forge

[ -x "$target/bin/gitea" ] && [ -x "$target/bin/actionlint" ] && exit 0
command -v micromamba >/dev/null || {
  echo "micromamba is not on PATH. Install it: it fetches Gitea and actionlint from conda-forge." >&2
  exit 1
}
rm -rf "$target"
micromamba create -q -y -p "$target" --override-channels -c conda-forge gitea=1.25 actionlint=1.7
