start: umbrella
ceiling: 1
routes:
  # Only advice: without a verdict it ends all the same.
  umbrella:   {PASS: follow-ups, FAIL: follow-ups, unusable: finish, missing: finish, stalled: finish}
  follow-ups: {AUTO: finish}
