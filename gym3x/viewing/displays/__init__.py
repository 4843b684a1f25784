"""Where pictures are shown: a window or a web page."""
