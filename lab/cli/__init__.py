"""One thin file per verb, imported only when used."""
