"""`page`: the whole lab as one HTML file that needs no script, server or network."""
