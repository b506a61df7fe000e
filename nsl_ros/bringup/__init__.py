"""Starting and stopping a run's nodes, from `nsl` and from `ros2 launch` alike."""
