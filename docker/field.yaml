# The secrecy mission, placed on Earth. compose.yaml puts each autopilot on its pad there.
extends: dual_uav
origin: {latitude_deg: 47.397742, longitude_deg: 8.545594, altitude_m: 488}
