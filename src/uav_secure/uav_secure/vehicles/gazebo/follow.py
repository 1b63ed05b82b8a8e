"""Tells Gazebo's window to follow the model that is named, which its config file alone cannot do."""

import os
import sys
import threading
from typing import Any

from uav_secure.vehicles.gazebo.bindings import gz

RETRY_S = 0.5


def main() -> None:
    """Ends once the window follows, so that the user can take the camera over."""
    track_type, following = gz("msgs", "cameratrack_pb2").CameraTrack, threading.Event()
    # Plain FOLLOW also turns the camera, which swings wildly when the frames are few.
    order = track_type(track_mode=track_type.FOLLOW_FREE_LOOK, follow_target={"name": sys.argv[1]})

    def note(tracked: Any) -> None:
        if tracked.follow_target.name:
            following.set()

    node = gz("transport").Node()
    node.subscribe(track_type, "/gui/currently_tracked", note)
    publisher = node.advertise("/gui/track", track_type)
    while not following.wait(RETRY_S):
        publisher.publish(order)


if __name__ == "__main__":
    main()
    os._exit(0)  # The transport's threads abort an orderly exit.
