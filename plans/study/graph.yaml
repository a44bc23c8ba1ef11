# One run of a study: one scenario, asked once of one model, with one subject or none.
start: arm
ceiling: 1
routes:
  arm: {SCORED: finish, VOID: finish}
