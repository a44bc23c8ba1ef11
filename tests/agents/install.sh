#!/bin/sh
# Install the pinned agent CLIs into .agent-clis, unless they are there already.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
target=$here/../../.agent-clis

cmp -s "$here/package.json" "$target/installed.json" && exit 0
command -v npm >/dev/null || { echo "npm is not on PATH. Install Node.js 20 or later." >&2; exit 1; }
rm -rf "$target"
mkdir -p "$target/home"
cd "$target"
cp "$here/package.json" .
npm install --ignore-scripts --no-package-lock --no-audit --no-fund
# An install script may start its CLI, so it gets an empty HOME and none of the user's variables.
env -i PATH="$PATH" HOME="$PWD/home" npm rebuild --offline --no-update-notifier
rm -rf home
cp package.json installed.json
