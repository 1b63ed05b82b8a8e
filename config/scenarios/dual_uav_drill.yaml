# The secrecy mission on the city's own streets, with what goes wrong. See docs/rehearsal.md.
extends: dual_uav
policy: team
margins: field
channel: {model: site}
hidden_eves: {count: 2, range_m: [60, 150]}
control_station: {at: [250, 210], command_range_m: 500, backhaul_range_m: 300}
faults:
  - wind: {speed_mps: [0, 7], gust_mps: 1.2}
  - gps: {error_m: 1}
  - messages: {loss: 0.05, delay_s: 0.2}
  - eve_error: {error_m: 5}
  - {name: undetected Eve, eve: {range_m: [25, 120]}, chance: 0.2, start_s: [0, 300]}
  - {name: failed jammer, failure: {vehicle: jammer}, chance: 0.05, start_s: [0, 400]}
  - {weak_battery: {vehicle: [alice, jammer], share: 0.4}, chance: 0.05}
  - {clear_airspace: {}, chance: 0.01, start_s: [0, 400]}
