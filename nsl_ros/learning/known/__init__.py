"""What a robot's file already says of its reward, its goal and its limits."""
