"""The steps that were seen: what the page, the window, a replay and a saved page all show."""
