"""The web page, live or saved."""
