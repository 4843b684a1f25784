"""Pictures, made by code when an env is made. No kernel may use anything from here."""
