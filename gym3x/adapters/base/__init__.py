"""The driver behind every outgoing adapter, and what the incoming ones share."""
