# The secrecy paper as printed. docs/models.md gives the reason for each difference.
extends: dual_uav
policy: dual_uav_paper
motion: instant
headings: 8
alice: {powers_dbm: [10]}
jammer: {powers_dbm: [20]}
eve_rule: mean
reward: paper
channel:
  environment: {a: 55, b: 5, eta_los_db: 1, eta_nlos_db: 20}
  jamming_at_bob: jammer_to_alice
