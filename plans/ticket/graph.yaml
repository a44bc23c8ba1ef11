once: [begin, specify, freeze]
start: implement
ceiling: 3          # one attempt and two repairs
at_ceiling: escalate
after_failures: {diagnose: 2}
routes:
  begin:      {EXISTING: freeze, NEW: specify}
  specify:    {RED: freeze, NO-TEST: freeze, UNDERSPECIFIED: park, unusable: specify, missing: specify, stalled: specify}
  freeze:     {FROZEN: implement, GREEN: specify, UNFIT: specify}
  implement:  {DONE: verify, UNDERSPECIFIED: park, unusable: again, missing: again, stalled: again}
  verify:     {GREEN: adversary, SUSPECT: adjudicate, RED: again, NO-OP: again, OUTSIDE: again}
  # A judge that gives no verdict is asked again. That is no pass, and no fault of the work.
  adjudicate: {BENIGN: adversary, TAMPERED: again, unusable: adjudicate, missing: adjudicate, stalled: adjudicate}
  adversary:  {PASS: review, FAIL: review, unusable: adversary, missing: adversary, stalled: adversary}
  review:     {PASS: decide, FAIL: decide, unusable: review, missing: review, stalled: review}
  decide:     {PASS: merge, FAIL: again}
  merge:      {MERGED: finish, CONFLICT: redo, RESPECIFY: specify, RED: again}
  # Only advice: without a verdict the next attempt goes ahead.
  diagnose:   {CAPABILITY: implement, TICKET: escalate, unusable: implement, missing: implement, stalled: implement}
  escalate:   {AUTO: park}
