"""For Stable-Baselines3, which has a vector interface of its own. You install it yourself."""

from pathlib import Path
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecEnv

from uav_secure.arrays import Bools, Floats, Ints
from uav_secure.environments.episodes import ScenarioLike
from uav_secure.environments.exporting import save_policy
from uav_secure.environments.gym import MissionVectorEnv
from uav_secure.errors import BadInput


class Sb3VecEnv(VecEnv):
    """Wraps our vector environment. Episodes are reset in the step that ends them."""

    def __init__(self, env: MissionVectorEnv) -> None:
        self.env = env
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)

    def reset(self) -> Floats:
        seen, _ = self.env.reset(seed=self._seeds[0], options=self._options[0])
        self._reset_seeds()
        self._reset_options()
        return seen

    def step_async(self, actions: Ints) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Floats, Floats, Bools, list[dict[str, Any]]]:
        seen, rewards, _, over, info = self.env.step(self._actions)
        infos: list[dict[str, Any]] = [{"score": score} for score in info["score"].tolist()]
        if over[0]:
            for one, last in zip(infos, seen, strict=True):
                one |= {"terminal_observation": last, "TimeLimit.truncated": True}
            seen, _ = self.env.reset()
        return seen, rewards.astype(np.float32), over, infos

    def close(self) -> None:
        self.env.close()

    def _each(self, value: Any, indices: Any) -> list[Any]:
        return [value for _ in self._get_indices(indices)]

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return self._each(getattr(self.env, attr_name), indices)

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        setattr(self.env, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kw: Any) -> list[Any]:
        return self._each(getattr(self.env, method_name)(*args, **kw), indices)

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return self._each(False, indices)


def save_model(model: Any, path: Path | str, scenario: ScenarioLike) -> Path:
    """Writes the actor of PPO or A2C as a policy file, which flies without Stable-Baselines3."""
    policy, remedy = model.policy, "or wrap its predict() with `as_policy`"
    plain = type(policy.features_extractor).__name__ == "FlattenExtractor"
    if not (plain and hasattr(policy, "mlp_extractor") and model.get_vec_normalize_env() is None):
        raise BadInput(f"model: use an MlpPolicy of PPO or A2C without VecNormalize, {remedy}")
    if policy.activation_fn.__name__ != "ReLU":
        raise BadInput(f"model: train with policy_kwargs={{'activation_fn': ReLU}}, {remedy}")
    linears = [*policy.mlp_extractor.policy_net[::2], policy.action_net]
    layers = [
        (one.weight.detach().cpu().numpy(), one.bias.detach().cpu().numpy()) for one in linears
    ]
    return save_policy(path, scenario, layers, f"Stable-Baselines3 {type(model).__name__}")
