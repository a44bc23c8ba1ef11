# Does ast-grep help an agent to find where a change belongs?
# With the offline agent of lab.yaml this needs no key, and measures no model.
repo: https://github.com/pallets/flask   # or the path of a clone, from this folder
mine: 20
subjects: [none, ast-grep]
metric: f1
