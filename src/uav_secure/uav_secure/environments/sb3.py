"""For Stable-Baselines3, which has a vector interface of its own. You install it yourself."""

from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from stable_baselines3.common.vec_env import VecEnv

from uav_secure.core.arrays import Bools, Floats, Ints
from uav_secure.core.errors import BadInput
from uav_secure.environments.episodes import ScenarioLike
from uav_secure.environments.exporting import save_policy
from uav_secure.environments.gym import MissionVectorEnv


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


def _actor(policy: Any) -> tuple[Any, list[Any], bool] | None:
    """Its features extractor, its modules in order, and whether tanh follows; None if it has none."""
    if hasattr(policy, "mlp_extractor"):  # PPO and A2C.
        modules = [*policy.mlp_extractor.policy_net, policy.action_net]
        return policy.pi_features_extractor, modules, policy.squash_output
    if not (actor := getattr(policy, "actor", None)):
        return None
    # SAC has the first form; TD3 and DDPG have the second, which ends in its Tanh.
    modules = [*actor.latent_pi, actor.mu] if hasattr(actor, "latent_pi") else list(actor.mu)[:-1]
    return actor.features_extractor, modules, True


def save_model(
    model: Any, path: Path | str, scenario: ScenarioLike, actions: str | None = None
) -> Path:
    """Writes the actor of PPO, A2C, SAC, TD3 or DDPG as a policy file, which flies without them.

    Args:
        model: A Stable-Baselines3 model with a ReLU `MlpPolicy`, and without `VecNormalize`.
        path: The file to write, which is also returned.
        scenario: The one that it was trained on.
        actions: Need be given only for "discrete_3d"; the others follow from the model.
    """
    actor, remedy = _actor(model.policy), "or wrap its predict() with `as_policy`"
    unfit = f"model: use an MlpPolicy of PPO, A2C, SAC, TD3 or DDPG without VecNormalize, {remedy}"
    if not actor or model.get_vec_normalize_env() is not None:
        raise BadInput(unfit)
    extractor, modules, tanh = actor
    linears, kinds = modules[::2], [type(one).__name__ for one in modules]
    if type(extractor).__name__ != "FlattenExtractor" or set(kinds[::2]) != {"Linear"}:
        raise BadInput(unfit)
    if set(kinds[1::2]) - {"ReLU"}:
        raise BadInput(f"model: train with policy_kwargs={{'activation_fn': ReLU}}, {remedy}")
    layers = [
        (one.weight.detach().cpu().numpy(), one.bias.detach().cpu().numpy()) for one in linears
    ]
    actions = actions or ("continuous" if isinstance(model.action_space, Box) else "discrete")
    algorithm = f"Stable-Baselines3 {type(model).__name__}"
    return save_policy(path, scenario, layers, algorithm, actions, tanh)
