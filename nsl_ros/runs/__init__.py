"""Runs: the loop that every command shares, and the folder that keeps it."""
