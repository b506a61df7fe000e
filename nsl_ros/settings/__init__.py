"""Settings: their declaration, the files that hold them, and the one loader."""
