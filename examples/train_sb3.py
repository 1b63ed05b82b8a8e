"""Trains Stable-Baselines3's PPO on our environment, and writes a policy that flies.

python examples/train_sb3.py ppo.safetensors
uav-secure fly dual_uav --policy ppo.safetensors
"""

import sys

import torch
from stable_baselines3 import PPO

from uav_secure.environments import MissionVectorEnv
from uav_secure.environments.sb3 import Sb3VecEnv, save_model

# Short episodes on random layouts, with the dense reward that `uav-secure train` uses.
settings = {"slots": 40, "random_layout.start_range_m": [5, 60]}
env = MissionVectorEnv("dual_uav", num_envs=128, settings=settings, reward="scenario")
torch.set_num_threads(1)
model = PPO(
    "MlpPolicy",
    Sb3VecEnv(env),
    n_steps=8,
    batch_size=256,
    n_epochs=4,
    learning_rate=3e-3,
    gamma=0.5,
    policy_kwargs={"activation_fn": torch.nn.ReLU},
    seed=0,
)
model.learn(60_000)
print("Policy:", save_model(model, sys.argv[1] if sys.argv[1:] else "ppo.safetensors", "dual_uav"))
