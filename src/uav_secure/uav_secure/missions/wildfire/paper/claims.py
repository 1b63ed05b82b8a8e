"""What the wildfire paper says that its experiments show, against what ours do."""

import itertools
from collections.abc import Iterator

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.missions.reproduction import Claim, Measured, exceeds, format_estimates, judged
from uav_secure.missions.wildfire.paper import experiments
from uav_secure.missions.wildfire.paper.experiments import AC, DQN, GREEDY

LOWEST_KBPS = 80.0


def claims(measured: Measured) -> Iterator[Claim]:
    """Each claim with its verdict, in the paper's order."""

    def tested(name: str, *labels: str) -> dict[str, Floats]:
        return {label: np.nanmean(measured[label][f"test.{name}"], axis=1) for label in labels}

    for learner in experiments.LEARNERS:
        qoe = tested("score", learner, experiments.SLOWER[learner], GREEDY, "fixed")
        held = any(
            exceeds(qoe[label], qoe[GREEDY]) for label in (learner, experiments.SLOWER[learner])
        )
        yield judged("Fig. 4", f"The {learner} beats greedy", f"QoE: {format_estimates(qoe)}", held)
    claim = "The learners converge faster than greedy"
    yield Claim("Fig. 4", claim, "Greedy does not learn", "not testable")

    by_scheme = {
        learner: {
            s: tested("score", experiments.in_scheme(learner, s)).popitem()[1]
            for s in experiments.SCHEMES
        }
        for learner in experiments.LEARNERS
    }
    leads = {
        scheme: by_scheme[AC][scheme] - by_scheme[DQN][scheme] for scheme in experiments.SCHEMES
    }
    held = all(exceeds(lead, 0) for lead in leads.values())
    text = f"Its lead in QoE: {format_estimates(leads, '+.2f')}"
    yield judged("Fig. 5", "The actor-critic beats DQN in every scheme", text, held)
    held = all(exceeds(qoe["ABU"], qoe["resolution"]) for qoe in by_scheme.values())
    text = ". ".join(f"{learner}: {format_estimates(qoe)}" for learner, qoe in by_scheme.items())
    yield judged("Fig. 5", "UAVs that move beat UAVs that stay", text, held)
    claim = "The actor-critic owes its lead to experience replay"
    yield Claim("Fig. 5", claim, "Its Algorithm 2 replays nothing", "not testable")

    yield from _of_phases(measured)

    for source, claim, name, unit, pattern in (
        ("Fig. 9", "Latency is least with the actor-critic, then DQN", "latency_ms", "ms", ".1f"),
        (
            "Fig. 10",
            "Video is smoothest with the actor-critic, then DQN",
            "variation",
            "penalty",
            ".3f",
        ),
    ):
        values = tested(name, AC, DQN, GREEDY)
        held = all(exceeds(worse, better) for better, worse in itertools.pairwise(values.values()))
        yield judged(
            source, f"{claim}, then greedy", f"In {unit}: {format_estimates(values, pattern)}", held
        )
    claim = "A recurrent network keeps quality high"
    yield Claim("Section IV", claim, "It is named once and never described", "not testable")


def _of_phases(measured: Measured) -> Iterator[Claim]:
    def by_phase(label: str, name: str) -> list[Floats]:
        return [
            np.nanmean(measured[label][f"phases.{name}"][:, p], axis=1) for p in experiments.PHASES
        ]

    requests = ", ".join(f"{phase.mean():.1f}" for phase in by_phase(GREEDY, "requests"))
    text = f"An input, since a steady Poisson rate has no phases. Ours: {requests} UEs"
    yield Claim("Fig. 6", "Requests are few, then many, then few", text, "not testable")

    powers = {label: by_phase(label, "power_dbm") for label in (AC, DQN, GREEDY)}
    changes = {label: powers[label][1] - powers[label][0] for label in experiments.LEARNERS}
    held = all(exceeds(-change, 0) for change in changes.values())
    text = f"Change in dB: {format_estimates(changes, '+.1f')}"
    yield judged("Fig. 7", "The learners lower the power when requests rise", text, held)
    busy = {label: phases[1] for label, phases in powers.items()}
    held = all(exceeds(busy[GREEDY], busy[label]) for label in experiments.LEARNERS)
    yield judged(
        "Fig. 7",
        "Greedy then keeps a higher power",
        f"In dBm: {format_estimates(busy, '.1f')}",
        held,
    )

    rungs = {label: by_phase(label, "least_kbps") for label in (AC, DQN, GREEDY)}
    overall = {label: np.mean(phases, axis=0) for label, phases in rungs.items()}
    held = all(
        exceeds(ours, theirs)
        for rival in (DQN, GREEDY)
        for ours, theirs in zip(rungs[AC], rungs[rival], strict=True)
    )
    text = f"Least kb/s: {format_estimates(overall, '.0f')}"
    yield judged("Fig. 8", "The actor-critic keeps the highest resolution", text, held)
    text = f"{overall[GREEDY][0]:.0f} kb/s; equation 17 rewards the lowest rung most"
    held = overall[GREEDY][0] < LOWEST_KBPS + 1
    yield judged("Fig. 8", "Greedy keeps to the lowest resolution", text, held)
    phases = {f"phase {number}": kbps for number, kbps in enumerate(rungs[AC], start=1)}
    text = f"The actor-critic's least kb/s: {format_estimates(phases, '.0f')}"
    held = exceeds((rungs[AC][0] + rungs[AC][2]) / 2, rungs[AC][1])
    yield judged("Fig. 8", "Resolution is higher when requests are few", text, held)
