"""The nine computed phases. Each takes a `Phase`, writes its artifact and returns its verdict."""
