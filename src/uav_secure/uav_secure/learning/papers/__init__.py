"""The papers' own learners: one episode at a time, one update a slot.

That is millions of tiny updates, so they are compiled, and many seeds share a simulator. Each member
of a population has its own weights and draws, and learns the same in any company.
"""
