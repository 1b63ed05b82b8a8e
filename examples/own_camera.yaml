# The camera of own_camera.py sends its pictures over ue0's link to the base station.
extends: wildfire
slots: 12
max_fires: 1
fires: [{at: [1250, 1700], slots: 1000}]
link_topics:
  - {topic: /ue0/camera/compressed, type: sensor_msgs/msg/CompressedImage, vehicle: ue0}
