"""Scripts for the project's interpreter, which may lack this package and be as old as 3.6.

Their folder is on that interpreter's path, so their names are ones that no project has.
"""
