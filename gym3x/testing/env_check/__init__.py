"""`check_env`: does an env keep the protocol?"""
