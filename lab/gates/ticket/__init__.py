"""Reading a ticket."""
