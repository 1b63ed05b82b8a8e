# As dual_uav, but no Eve is reported: four with good antennas are hidden round Bob.
extends: dual_uav
policy: team
eves: []
hidden_eves: {count: 4, range_m: [30, 150], antenna_gain_db: 10}
