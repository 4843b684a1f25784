"""`check_learner`: is a learner broken, and how?"""
