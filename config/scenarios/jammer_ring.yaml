# Four jammers shield Bob from four hidden Eves.
extends: dual_uav_hidden
jammer: {count: 4}
