"""A study: many scenarios, each asked of every subject, and an estimate with an interval."""
