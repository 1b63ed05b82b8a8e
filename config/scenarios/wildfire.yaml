# A flying base station takes video of up to three fires from twelve camera UAVs.
# docs/scenarios.md explains every key.
format: 1
mission: wildfire
site: forest
policy: wildfire
slots: 100
slot_s: 5
ceiling_m: 100
separation_m: 5

max_fires: 3
arrivals: {per_slot: 0.04, lifetime_slots: [40, 60]}
bs: {speed_mps: 10}
ues: {speed_mps: 15, powers_dbm: [23, 25, 30]}
scheme: bs_and_ues
ladder_bps: [80e3, 300e3, 700e3, 1000e3, 2000e3, 3000e3]

channel:
  frequency_hz: 2e9
  bandwidth_hz: 3e6
  noise_dbm: -96
  rician_k: 10
  access: co_channel

requirements:
  video_share: {at_least: 0.5, usable_bps: 300e3, share: 0.9}  # 240p
  unwatched_s: {at_most: 120, share: 0.95}
  battery_left: {at_least: 0.1, share: 0.99}
  separation_m: {at_least: 5, share: 0.99}
  fence_breaches: {at_most: 0, share: 0.99}
