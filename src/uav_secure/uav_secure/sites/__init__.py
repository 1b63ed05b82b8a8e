"""One description of a place, which feeds Gazebo, the radio and the maps."""
