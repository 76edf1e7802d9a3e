"""Learning from people's answers: which ones stand, what they have changed, and the scores that follow."""
