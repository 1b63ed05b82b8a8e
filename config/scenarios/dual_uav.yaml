# Alice sends to Bob while Jammer drowns out four Eves. docs/scenarios.md explains every key.
format: 1
mission: secrecy
site: urban
policy: dual_uav
slots: 400
slot_s: 1
separation_m: 3

bob: [280, 250]
alice:
  start: [250, 250]
  height_m: 15
  speed_mps: 2
  powers_dbm: [off, 0, 5, 10]
jammer:
  start: [150, 150]
  height_m: 20
  speed_mps: 2
  powers_dbm: [off, -20, -15, -10, -5, 0, 10, 20]
eves:
  - {path: [[100, 210], [500, 210]], speed_mps: 1}
  - {at: [280, 290]}
  - {at: [219.4, 215]}
  - {at: [366.6, 200]}
eve_rule: worst

channel:
  frequency_hz: 5e9
  noise_dbm: -97
  environment: urban

requirements:
  secrecy: {at_least: 2, share: 0.95}
  exposure_s: {at_most: 10, share: 0.95}
  battery_left: {at_least: 0.1, share: 0.99}
  separation_m: {at_least: 3, share: 0.99}
  fence_breaches: {at_most: 0, share: 0.99}
