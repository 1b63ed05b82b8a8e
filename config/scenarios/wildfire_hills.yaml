# Two fires at a time in 4 km of mountains. The base station must find the ridges that see both crews.
# docs/ridges.md explains what terrain does to the links.
format: 1
mission: wildfire
site: hills
policy: wildfire_hills
slots: 120
slot_s: 5
ceiling_m: 120
separation_m: 5
margins: field

max_fires: 2
arrivals: {per_slot: 0.012, lifetime_slots: [120, 240]}
bs: {speed_mps: 15, height_m: 100}
ues: {speed_mps: 15, powers_dbm: [23, 25, 30]}
ladder_bps: [80e3, 300e3, 700e3, 1000e3, 2000e3, 3000e3]

# A mast on the lookout north-east of the pads. Its radios reach 15 km in the open.
control_station:
  at: [2650, 2600]
  height_m: 10
  frequency_hz: 900e6
  command_range_m: 15000
  backhaul_range_m: 15000

channel:
  frequency_hz: 2e9
  bandwidth_hz: 3e6
  noise_dbm: -96
  rician_k: 10
  access: ofdma

requirements:
  video_share: {at_least: 0.5, usable_bps: 300e3, share: 0.9}  # 240p
  unwatched_s: {at_most: 180, share: 0.95}
  battery_left: {at_least: 0.1, share: 0.99}
  separation_m: {at_least: 5, share: 0.99}
  fence_breaches: {at_most: 0, share: 0.99}
