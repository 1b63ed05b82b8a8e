# The secrecy mission on two of PX4's official SITL containers. docs/containers.md has the commands.
name: uav_secure

x-px4: &px4
  # PX4 has published images only from the 1.18 series on.
  image: px4io/px4-sitl:${PX4_TAG:-latest}
  # PX4 sends to 127.0.0.1, port 14540 plus its instance, so it shares the mission's network.
  # No port is published: PX4 takes commands from anyone who can reach it.
  network_mode: service:mission

x-settings: &settings
  PX4_SIM_MODEL: sihsim_quadx
  PX4_HOME_ALT: "488"
  # We did not start these autopilots, so pre-flight checks their failsafes.
  PX4_PARAM_COM_OBL_RC_ACT: "4"
  PX4_PARAM_COM_LOW_BAT_ACT: "3"
  # No pilot, a battery that lasts, a level start, and drag that lets it reach its top speed.
  PX4_PARAM_COM_RC_IN_MODE: "4"
  PX4_PARAM_SIM_BAT_MIN_PCT: "100"
  PX4_PARAM_EKF2_ANGERR_INIT: "0.01"
  PX4_PARAM_SIH_KDV: "0.1"

services:
  mission:
    image: uav_secure
    build:
      context: ..
      dockerfile: docker/Dockerfile
    init: true
    # As a first Ctrl-C does, this brings the aircraft home before the report is written.
    stop_signal: SIGINT
    stop_grace_period: 5m
    volumes:
      - ../runs:/data/runs
    command:
      - uav-secure
      - fly
      - /opt/uav_secure/docker/field.yaml
      - --domain=0
      - --autopilot=alice=udpin://127.0.0.1:14540
      - --autopilot=jammer=udpin://127.0.0.1:14541

  alice:
    <<: *px4
    command: [-d, -i, "0"]
    environment:
      <<: *settings
      PX4_HOME_LAT: "47.3999904"
      PX4_HOME_LON: "8.5489056"

  jammer:
    <<: *px4
    command: [-d, -i, "1"]
    environment:
      <<: *settings
      PX4_HOME_LAT: "47.3990911"
      PX4_HOME_LON: "8.5475809"
