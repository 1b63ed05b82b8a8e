# Alice sends to Bob while Jammer drowns out four Eves. docs/sites.md explains the keys.
# A position is [east, north] in metres from the south-west corner, or {lat: ..., lon: ...}.
extends: dual_uav
site: .
policy: greedy

bob: [101.0, 101.5]
alice: {start: [80.8, 101.5], height_m: 20, height_range_m: [10, 110]}
jammer: {start: [56.2, 92.7], height_m: 25, height_range_m: [10, 110]}
eves:
  - {path: [[18.1, 79.3], [183.9, 79.3]], streets: true, speed_mps: 1}
  - {at: [101.0, 123.9]}
  - {at: [71.6, 92.7]}
  - {at: [145.9, 92.7]}
