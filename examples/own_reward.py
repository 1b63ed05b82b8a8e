"""A reward: uav-secure train dual_uav --set reward=examples/own_reward.py:thrifty"""

PER_MW = 0.2


def thrifty(scenario, before, commands, outcome):
    """One number an episode: secrecy, less the power that both radios drew."""
    return outcome.score - PER_MW * (10 ** (outcome.powers_dbm / 10)).sum(axis=1)
