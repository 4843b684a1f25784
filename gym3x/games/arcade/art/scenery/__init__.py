"""The painters of backdrops. Each one paints both light and dark scenes."""
