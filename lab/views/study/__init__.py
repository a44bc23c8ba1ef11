"""A study as a person sees it: in a terminal, as JSON and in a spreadsheet."""
