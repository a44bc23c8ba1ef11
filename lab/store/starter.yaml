# This lab's settings. Every key is optional; `sense-lab check` reports any mistake.

# Who does the phases that need judgment: offline (no key or model), claude, codex, opencode,
# or one of your own from `agents` below.
agent: offline

# model: some-model
# models:                           # per phase; a list is a ladder by cycle
#   implement: [small, small, large]
# agent_for: {review: codex}        # another agent for a phase; only `models` can name its model

# budget_usd: 40                    # per repository, over its lifetime
# prices:                           # dollars per million tokens, for agents that report no cost
#   some-model: {input: 3, output: 15}
# notify: [./tell-me]               # gets a line of JSON when work finishes, or needs you

# sandbox: auto                     # auto, required or off
# let_through: [~/.cargo]           # further paths to read in the sandbox; or {read: [], write: []}
# login: auto                       # where both exist, bill the `key` or the `subscription`
# setup: [make, install]            # prepares each new checkout, also those that gates run in
# env: {DJANGO_SETTINGS_MODULE: app.settings}  # for setup, agents and gates alike
# pass_env: [DATABASE_URL]          # the same, with the values that your shell has

# gates:                            # hold every ticket; default: the project's test suite; {} for none
#   tests: pytest -m "not slow"
#   lint: ruff
#   e2e: {check: run make e2e, wall: 30m}
# steps: tests/steps.py             # for an oath whose ticket names none
# forge: gitea                      # or github; for `import` and `publish` on any host but github.com

# agents:
#   mine:
#     command: [./my-agent, --model, "{model}"]  # an argv, never a shell; relative to this folder
#     credentials: [MY_API_KEY]     # for this agent alone, and masked
#     env: {MY_SETTING: "1"}
#     sandbox: true
#   gemini: {acp: [gemini, --acp, --include-directories, "{folder}"], credentials: [GEMINI_API_KEY]}

# subject:                          # the tool that a bench measures; default: the built-in repo-map
#   name: my-tool
#   command: [./bin/my-tool]
#   hint: Run `my-tool refs SYMBOL`.
# subjects:                         # more of them, for a study to compare
#   next: {name: my-tool, command: [./next/my-tool], hint: Run `my-tool refs SYMBOL`.}

# checks:                           # further checks for a ticket's gates, such as [T0:eslint]
#   eslint: [npx, eslint, .]
