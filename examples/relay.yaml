# A scenario of the mission in relay.py, whose first lines say how to run it.
mission: examples/relay.py:MISSION
site: flat
policy: midpoint
area_m: [400, 400]
slots: 60
slot_s: 1
separation_m: 3

source: [60, 200]
sink: [340, 200]
