"""Files: plan sets, lab.yaml, the run tree, the ledger and the lock."""
