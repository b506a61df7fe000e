"""Simulated hardware, with friction, noise and delay, to rehearse on."""
