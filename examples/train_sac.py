"""Trains Stable-Baselines3's SAC on continuous actions in three axes, and writes a policy that flies.

python examples/train_sac.py sac.safetensors
uav-secure fly dual_uav --set 'alice.height_range_m=[15, 40]' --policy sac.safetensors
"""

import sys

import torch
from stable_baselines3 import SAC

from uav_secure.environments import MissionVectorEnv
from uav_secure.environments.sb3 import Sb3VecEnv, save_model

settings = {"slots": 100, "alice.height_range_m": [15, 40]}
env = MissionVectorEnv("dual_uav", 16, settings, reward="scenario", actions="continuous")
torch.set_num_threads(1)
model = SAC(
    "MlpPolicy",
    Sb3VecEnv(env),
    batch_size=128,
    learning_rate=3e-3,
    gamma=0.5,
    policy_kwargs={"net_arch": [64, 64]},
    seed=0,
)
model.learn(32_000)
path = sys.argv[1] if sys.argv[1:] else "sac.safetensors"
print("Policy:", save_model(model, path, env.scenario))
