format: 1
mission: secrecy
site: urban
policy: greedy
seed: 0
episode: 0
slots: 400
slot_s: 1.0
area_m: null
origin: null
ceiling_m: 120.0
separation_m: 3.0
motion: lagged
airframe: {mass_kg: 2.04, rotor_radius_m: 0.2, thrust_to_weight: 2.2, max_tilt_deg: 35.0,
  max_speed_mps: 15.0, climb_mps: 3.0, max_wind_mps: 12.0, lag_s: 0.45, battery_wh: 100.0,
  tip_speed_mps: 120.0, solidity: 0.05, drag_ratio: 0.6}
failsafes: {hold_s: 5.0, battery_reserve: 0.15, lost_s: 120.0, off_pad_m: 5.0, aircraft_apart_m: 8.0,
  off_people_m: 10.0, return_step_m: 4.0}
control_station: null
faults:
- start_s: [0.0, 0.0]
  chance: 1.0
  wind:
    speed_mps: [3.0, 3.0]
    from_deg: [0.0, 360.0]
    gust_mps: 0.0
requirements:
  battery_left: {at_least: 0.1, at_most: null, share: 0.99}
  separation_m: {at_least: 3.0, at_most: null, share: 0.99}
  fence_breaches: {at_least: null, at_most: 0.0, share: 0.99}
  secrecy: {at_least: 2.0, at_most: null, share: 0.95}
  exposure_s: null
bob: [280.0, 250.0]
alice:
  start: [250.0, 250.0]
  height_m: 15.0
  height_range_m: null
  speed_mps: 2.0
  powers_dbm: ['off', 0.0, 5.0, 10.0]
jammer:
  start: [150.0, 150.0]
  height_m: 20.0
  height_range_m: null
  speed_mps: 2.0
  powers_dbm: ['off', -20.0, -15.0, -10.0, -5.0, 0.0, 10.0, 20.0]
headings: 16
eves:
- at: null
  path:
  - [100.0, 210.0]
  - [500.0, 210.0]
  streets: false
  speed_mps: 1.0
  height_m: 0.0
  wall_loss_db: 0.0
  antenna_gain_db: 0.0
- at: [280.0, 290.0]
  path: null
  streets: false
  speed_mps: 1.0
  height_m: 0.0
  wall_loss_db: 0.0
  antenna_gain_db: 0.0
- at: [219.4, 215.0]
  path: null
  streets: false
  speed_mps: 1.0
  height_m: 0.0
  wall_loss_db: 0.0
  antenna_gain_db: 0.0
- at: [366.6, 200.0]
  path: null
  streets: false
  speed_mps: 1.0
  height_m: 0.0
  wall_loss_db: 0.0
  antenna_gain_db: 0.0
eve_rule: worst
channel:
  model: null
  frequency_hz: 5000000000.0
  noise_dbm: -97.0
  environment: {a: 9.61, b: 0.16, eta_los_db: 1.0, eta_nlos_db: 20.0}
  jamming_at_bob: jammer_to_bob
  foliage: true
  shadowing_db: 0.0
  shadowing_m: 20.0
  rician_k: null
reward: shaped
random_layout: null
observation: null
