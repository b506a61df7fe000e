"""Pictures of a run. A scene is described once, as shapes, for RViz and for the report."""
