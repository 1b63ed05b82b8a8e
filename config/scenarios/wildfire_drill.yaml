# The wildfire mission with what goes wrong. See docs/rehearsal.md.
extends: wildfire
margins: field
control_station: {at: [1250, 1100], command_range_m: 2000, backhaul_range_m: 1200}
faults:
  - wind: {speed_mps: [0, 7], gust_mps: 1.2}
  - gps: {error_m: 1}
  - messages: {loss: 0.05, delay_s: 0.3}
  - {name: failed UE, failure: {vehicle: [ue0, ue1, ue2, ue3, ue4, ue5, ue6, ue7, ue8, ue9, ue10, ue11]}, chance: 0.2, start_s: [0, 500]}
  - {weak_battery: {vehicle: [ue0, ue4, ue8], share: 0.4}, chance: 0.1}
  - {clear_airspace: {}, chance: 0.01, start_s: [0, 500]}
