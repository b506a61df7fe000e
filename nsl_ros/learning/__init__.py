"""The learners. They see a `Task` and its transitions, never a plant or ROS."""
