"""The Gazebo world. Its server runs in a process of its own."""
