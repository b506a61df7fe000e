"""The two sides of the protocol, as state machines with no clock or socket of their own.

A message is the tuple of numbers that travels on its topic.
"""
