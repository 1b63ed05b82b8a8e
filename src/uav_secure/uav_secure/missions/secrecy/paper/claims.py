"""What the secrecy paper says that its experiments show, against what ours do."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.missions.reproduction import (
    Claim,
    Measured,
    exceeds,
    final_mean,
    format_estimates,
    judged,
    over_seeds,
    settling_episode,
)
from uav_secure.missions.secrecy.paper import experiments

NEAR_M = 30.0
# For "about the same": the slowest within this factor of the fastest.
ALIKE = 1.5


def claims(measured: Measured) -> Iterator[Claim]:
    """Each claim with its verdict, in the paper's order."""
    yield from _of_starts(measured)
    yield from _of_steps(measured)
    yield from _of_learners(measured)
    yield from _of_tracks(measured)


def _settling(measured: Measured, labels: Mapping[str, str]) -> dict[str, Floats]:
    return {title: settling_episode(measured[label]["reward"]) for title, label in labels.items()}


def _alike(episodes: Mapping[str, Floats]) -> bool:
    means = [values.mean() for values in episodes.values()]
    return max(means) <= ALIKE * min(means)


def _episodes(episodes: Mapping[str, Floats]) -> str:
    return f"Settles at episode: {format_estimates(episodes, '.0f')}"


def _of_starts(measured: Measured) -> Iterator[Claim]:
    alice = _settling(measured, experiments.BY_ALICE)
    jammer = _settling(measured, experiments.BY_JAMMER)
    held = all(values.mean() <= 200 for values in alice.values())
    claim = "DDQN settles within 200 episodes from each start of Alice"
    yield judged("Fig. 4a", claim, _episodes(alice), held)

    bob = [measured[experiments.BASE][f"test.bob_{axis}"][0, 0] for axis in "xy"]
    ranges_m = [math.dist(start, bob) for start in experiments.ALICE_STARTS]
    slopes = 100 * np.polyfit(ranges_m, np.array(list(alice.values())), 1)[0]
    text = f"{over_seeds(slopes):+.0f} episodes for each 100 m farther"
    yield judged("Fig. 4a", "The nearer Alice starts to Bob, the sooner", text, exceeds(slopes, 0))

    usual, heavy = (
        settling_episode(measured[v]["score"])
        for v in (experiments.BASE, experiments.HEAVY_DISTANCE)
    )
    text = f"Secrecy settles at episode: {format_estimates({'as it is': usual, 'tripled': heavy}, '.0f')}"
    claim = "A larger distance weight settles sooner"
    yield judged("Fig. 4a", claim, text, exceeds(usual, heavy))

    held = _alike(jammer) and all(values.mean() <= 150 for values in jammer.values())
    claim = "Jammer's start matters little; all settle within 150 episodes"
    yield judged("Fig. 4b", claim, _episodes(jammer), held)


def _of_steps(measured: Measured) -> Iterator[Claim]:
    steps = _settling(measured, experiments.BY_STEP)
    middle = {name: steps[name] for name in ("1 m", "2 m", "5 m", "8 m")}
    claim = "Steps of 1 to 8 m settle about equally soon"
    yield judged("Fig. 5a", claim, _episodes(middle), _alike(middle))

    rewards = {
        name: final_mean(measured[experiments.BY_STEP[name]]["reward"])
        for name in ("2 m", "5 m", "9 m")
    }
    held = exceeds(rewards["2 m"], rewards["9 m"])
    claim = "Longer steps end at a lower reward"
    yield judged("Fig. 5a", claim, f"Final reward: {format_estimates(rewards)}", held)

    short = {name: steps[name] for name in ("0.5 m", "2 m")}
    claim = "A step of 0.5 m settles far later (600 episodes against 170)"
    yield judged("Fig. 5a", claim, _episodes(short), exceeds(short["0.5 m"], 2 * short["2 m"]))


def _of_learners(measured: Measured) -> Iterator[Claim]:
    rivals, settled = ("DQN", "Q-learning"), _settling(measured, experiments.BY_LEARNER)
    held = all(exceeds(settled[rival], settled[experiments.BASE]) for rival in rivals)
    yield judged("Fig. 5b", "DDQN settles before Q-learning and DQN", _episodes(settled), held)

    rewards = {name: final_mean(measured[name]["reward"]) for name in experiments.BY_LEARNER}
    held = all(exceeds(rewards[experiments.BASE], rewards[rival]) for rival in rivals)
    claim = "DDQN earns more than Q-learning and DQN"
    yield judged("Fig. 5b", claim, f"Final reward: {format_estimates(rewards)}", held)

    at_200 = {
        name: final_mean(measured[name]["score"][:, :200]) for name in (experiments.BASE, *rivals)
    }
    text = f"Episodes 181 to 200: {format_estimates({experiments.BASE: at_200[experiments.BASE]})} bit/s/Hz"
    claim = "DDQN reaches 4.3 bit/s/Hz within 200 episodes"
    yield judged("Fig. 6d", claim, text, at_200[experiments.BASE].mean() >= 4.3)

    held = all(exceeds(at_200[experiments.BASE], 1.25 * at_200[rival]) for rival in rivals)
    claim = "DQN and Q-learning are then far behind (2.5 against 4.3)"
    yield judged("Fig. 6d", claim, f"{format_estimates(at_200)} bit/s/Hz", held)

    secrecy = {
        name: settling_episode(measured[name]["score"]) for name in (experiments.BASE, *rivals)
    }
    held = all(secrecy[rival].mean() >= 2 * secrecy[experiments.BASE].mean() for rival in rivals)
    text = f"Secrecy settles at episode: {format_estimates(secrecy, '.0f')}"
    yield judged("Fig. 6d", "DDQN converges twice as fast as both", text, held)

    tested = {
        name: measured[name]["test.score"].mean(axis=1) for name in (experiments.BASE, "ceiling")
    }
    held = tested[experiments.BASE].mean() >= 0.9 * tested["ceiling"].mean()
    claim = "The UAVs find the places of greatest secrecy"
    yield judged("Abstract", claim, f"After training: {format_estimates(tested)} bit/s/Hz", held)
    claim = "With more UAVs, DDQN's lead would grow"
    yield Claim("Fig. 6d", claim, "The paper defines no model with more than two", "not testable")


def _late(measured: Measured, label: str, who: str) -> Floats:
    """(seeds, slots, 2): places in the second half of the test."""
    track = np.stack([measured[label][f"test.{who}_{axis}"] for axis in "xy"], axis=-1)
    return track[:, track.shape[1] // 2 :]


def _range_m(measured: Measured, label: str, one: str, other: str) -> Floats:
    offsets = _late(measured, label, one) - _late(measured, label, other)
    return np.linalg.norm(offsets, axis=-1).mean(axis=1)


def _of_tracks(measured: Measured) -> Iterator[Claim]:
    second, two, three = experiments.SCENES
    starts = {"first starts": experiments.BASE, second: second}

    def near(source: str, claim: str, labels: Mapping[str, str], one: str, other: str) -> Claim:
        ranges = {title: _range_m(measured, label, one, other) for title, label in labels.items()}
        held = all(values.mean() <= NEAR_M for values in ranges.values())
        return judged(source, claim, f"Metres away: {format_estimates(ranges, '.0f')}", held)

    yield near("Fig. 6a, b", "Alice ends up round Bob", starts, "alice", "bob")
    yield near("Fig. 6a, b", "Jammer ends up above Bob", starts, "jammer", "bob")
    lone = {experiments.LONE_EVE: experiments.LONE_EVE}
    yield near("Fig. 6c", "Jammer follows an Eve who is alone", lone, "jammer", "eve0")
    settled = _settling(measured, starts)
    claim = "The pair of starts does not affect convergence"
    yield judged("Fig. 6a, b", claim, _episodes(settled), _alike(settled))
    claim = "Among two or three moving Eves, Jammer stays near Bob"
    yield near("Fig. 7", claim, {two: two, three: three}, "jammer", "bob")
    spans = {v: np.ptp(_late(measured, v, "jammer"), axis=1).max(axis=1) for v in (two, three)}
    text = f"Its span in metres: {format_estimates(spans, '.0f')}"
    held = exceeds(spans[two], spans[three])
    yield judged("Fig. 7", "Among three, Jammer keeps to a smaller area", text, held)
