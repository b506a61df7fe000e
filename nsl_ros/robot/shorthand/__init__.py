"""Short ways to describe an arm. The loader spells them out as ordinary settings."""
