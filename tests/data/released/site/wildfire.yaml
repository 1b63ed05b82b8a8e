# The wildfire mission on this site, above its roofs and trees. docs/sites.md explains the keys.
extends: wildfire
site: .
ceiling_m: 175
max_fires: 1
fire_radius_m: 16
safe_distance_m: 10
region_depth_m: 25
bs: {start: [101.0, 101.5], height_m: 165}
