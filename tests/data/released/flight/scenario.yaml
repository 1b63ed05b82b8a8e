format: 1
mission: wildfire
site: forest
policy: greedy
seed: 0
episode: 0
slots: 4
slot_s: 5.0
area_m: null
origin: null
ceiling_m: 100.0
separation_m: 5.0
motion: lagged
airframe: {mass_kg: 2.04, rotor_radius_m: 0.2, thrust_to_weight: 2.2, max_tilt_deg: 35.0,
  max_speed_mps: 15.0, climb_mps: 3.0, max_wind_mps: 12.0, lag_s: 0.45, battery_wh: 100.0,
  tip_speed_mps: 120.0, solidity: 0.05, drag_ratio: 0.6}
failsafes: {hold_s: 5.0, battery_reserve: 0.15, lost_s: 120.0, off_pad_m: 5.0, aircraft_apart_m: 8.0,
  off_people_m: 10.0, return_step_m: 4.0}
control_station: null
faults: []
requirements:
  battery_left: {at_least: 0.1, at_most: null, share: 0.99}
  separation_m: {at_least: 5.0, at_most: null, share: 0.99}
  fence_breaches: {at_least: null, at_most: 0.0, share: 0.99}
  seen_bps: {at_least: 300000.0, at_most: null, share: 0.95}
  unwatched_s: {at_least: null, at_most: 120.0, share: 0.95}
  qoe: null
max_fires: 1
fire_radius_m: 250.0
safe_distance_m: 50.0
region_depth_m: 100.0
arrivals:
  per_slot: 0.04
  profile: []
  lifetime_slots: [40, 60]
  median_height_m: 40.0
  log_height_spread: 0.4
  max_height_m: 80.0
fires:
- at: [850.0, 1250.0]
  height_m: 40.0
  start_slot: 0
  slots: 50
bs: {start: null, height_m: 90.0, speed_mps: 10.0}
ues:
  count: null
  speed_mps: 15.0
  region_speed_mps: 6.0
  powers_dbm: [23.0, 25.0, 30.0]
scheme: bs_and_ues
dispatch: fly
ladder_bps: [80000.0, 300000.0, 700000.0, 1000000.0, 2000000.0, 3000000.0]
qoe: delivered
channel: {frequency_hz: 2000000000.0, bandwidth_hz: 3000000.0, noise_dbm: -96.0, path_loss: free_space,
  eta_los_db: 0.1, gain_at_1m_db: -31.5, exponent: 2.0, rician_k: 10.0, access: co_channel}
reward: shaped
