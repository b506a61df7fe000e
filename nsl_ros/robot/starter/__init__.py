"""A first robot file, worked out from a model: what `nsl init` writes."""
