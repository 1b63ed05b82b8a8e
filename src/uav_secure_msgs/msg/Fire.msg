# Unique within a flight.
uint32 id
# Below the scenario's max_fires, and kept for as long as the fire burns.
uint32 place
# The centre in x and y, or the head of one that spreads; z is the fire's height above the ground.
geometry_msgs/Point top

# The rest is for a fire that spreads, and is empty for one that stays put. Positions are in `map`.
# The x, y and radius of each of the five discs that cover the front and its forecast.
float64[] zones_m
# The x and y of each region's centre, and of the front where it faces it: head, left, right and heel.
float64[] stations_m
float64[] aims_m
# How far outside the discs goals are kept, since the discs move.
float64 berth_m
float64 area_ha
# The x and y of each corner of the burnt ground, now and as forecast, with a NaN pair after each outline.
float32[] perimeter_m
float32[] forecast_m
# The x, y and flame length at points along the front that still burn.
float32[] flames_m
