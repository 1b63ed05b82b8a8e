# The wildfire paper as printed. docs/models.md gives the reason for each difference.
extends: wildfire
policy: wildfire_paper
motion: instant
dispatch: instant
qoe: paper
channel: {path_loss: power_law}
