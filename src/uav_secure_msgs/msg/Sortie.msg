# One flight of one vehicle. Times are from the start of slot 0, and NaN until they have come.
string vehicle
# Batteries are numbered from 1.
uint32 battery
float64 launch_s
float64 on_station_s
float64 relieved_s
float64 landing_s
# On landing, from 0 to 1.
float64 charge
# When the next battery was in.
float64 changed_s
