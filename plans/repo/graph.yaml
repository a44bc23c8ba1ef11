# Does a tool, the subject, let an agent find things in this repository that it misses without it?
once: [index]
start: author
ceiling: 6
at_ceiling: handoff
by_hand: [bench, report, harvest, board]
routes:
  index:     {AUTO: author}
  author:    {DRAFT: minibench, NO-ANCHOR: again}
  minibench: {PROCEED: expand, REQUESTION: again, NO-ANCHOR: again}
  expand:    {AUTO: preflight, REQUESTION: again}
  preflight: {AUTO: validate}
  validate:  {PAY: bench, DO-NOT-PAY: again}
  bench:     {AUTO: report}
  report:    {WIN: harvest, DIAGNOSIS: handoff}
  harvest:   {WIN CONFIRMED: board, DoD FAIL: report}   # a `final` one goes to handoff
  board:     {AUTO: finish}
  handoff:   {AUTO: park}
