"""The colours of the viewer's own pictures."""

BACKDROP, PANEL = (14, 17, 22), (26, 32, 40)
TEXT, DIM, ACCENT = (232, 236, 241), (138, 148, 162), (96, 200, 160)
