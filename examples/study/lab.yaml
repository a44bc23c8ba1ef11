# `pip install ast-grep-cli` puts ast-grep on PATH.
agent: offline
subjects:
  ast-grep:
    command: [ast-grep]
    hint: >-
      The command ast-grep searches code by its syntax, and prints path:line for each line of a match.
      `ast-grep run -p 'SYMBOL'` finds a name in code, and passes over comments and strings.
      In a pattern, $A stands for one node and $$$ for any number of them, so
      `ast-grep run -p 'SYMBOL($$$)'` finds calls and `ast-grep run -p '$A.SYMBOL($$$)'` method calls.
      `ast-grep outline FILE` lists what a file defines.
