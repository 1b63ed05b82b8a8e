# Five fires and twenty camera UAVs, in a forest of 4,000 m.
extends: wildfire
site: forest_large
max_fires: 5
arrivals: {per_slot: 0.07}
# Under field margins, 21 aircraft then have return heights of their own under the ceiling.
failsafes: {return_step_m: 3}
