"""Gymnasium and PettingZoo environments over the batched simulator. Importing this registers them."""

import gymnasium

from uav_secure.environments.exporting import as_policy, save_policy
from uav_secure.environments.gym import MissionEnv, MissionVectorEnv
from uav_secure.environments.zoo import MissionParallelEnv

__all__ = ["MissionEnv", "MissionParallelEnv", "MissionVectorEnv", "as_policy", "save_policy"]

for _name, _scenario in (("Secrecy", "dual_uav"), ("Wildfire", "wildfire")):
    gymnasium.register(
        f"uav_secure/{_name}-v0",
        entry_point=f"{__name__}:MissionEnv",
        vector_entry_point=f"{__name__}:MissionVectorEnv",
        kwargs={"scenario": _scenario},
        # The environment checks its own use, and wrappers would hide `env.network`.
        order_enforce=False,
        disable_env_checker=True,
    )
