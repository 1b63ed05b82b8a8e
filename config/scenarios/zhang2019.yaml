# The benchmark of Zhang, Wu, Cui and Zhang, "Securing UAV Communications via Joint Trajectory and
# Power Control" (2019). docs/research.md has its figures.
format: 1
mission: secrecy
site: flat
area_m: [1000, 1400]
policy: planner
slots: 1200
slot_s: 0.5
separation_m: 3
motion: instant

bob: [400, 700]
alice:
  start: [500, 1300]
  end: [500, 100]
  height_m: 100
  speed_mps: 3
  mean_dbm: 5
  peak_to_mean: 4
  powers_dbm: [off, -20, -10, -5, 0, 5, 10, 20, 30]
jammer:  # There is none. The other keys are for trying one.
  count: 0
  start: [600, 1300]
  height_m: 100
  speed_mps: 3
  powers_dbm: [off, -10, 0, 10]
eves:
  - {at: [600, 700]}

channel:
  environment: free_space
  frequency_hz: 5e9
  noise_dbm: -96.4272  # 1 W then gives an SNR of 80 dB at 1 m.
