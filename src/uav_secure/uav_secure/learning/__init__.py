"""Reinforcement learning on PyTorch, and the policy file. Nothing here knows a mission.

`dqn`, `actor_critic` and `q_learning` hold one algorithm each, which `hyperparameters` configures.
`loops` feeds them from a `task`, and `trainer` adds the learning curve and the `checkpoint`.
A trained policy needs only `network` and `policy_file`, which do not import PyTorch.
"""
