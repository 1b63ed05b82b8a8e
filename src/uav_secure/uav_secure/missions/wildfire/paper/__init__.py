"""The paper's agents, experiments, figures and claims."""
