# Two hours over one spreading fire in the mountains, on batteries that last 25 minutes in a hover.
# docs/watch.md explains how the aircraft relieve one another.
extends: wildfire_hills
slots: 1440

max_fires: 1
crew: 2
fires:
  - {at: [1300, 2700], spreads: true, age_s: 1800}
spread: {wind_mps: [3, 5], wind_from_deg: [250, 290], rate_factor: [0.8, 1.3]}

airframe: {battery_wh: 70}
ues: {count: 4}
watch: {bs_aircraft: 2, battery_change_s: 120, batteries: 21, charge_s: 3600}

requirements:
  video_share: {at_least: 0.98, usable_bps: 300e3, share: 0.95}  # 240p
  unwatched_s: {at_most: 60, share: 0.95}
