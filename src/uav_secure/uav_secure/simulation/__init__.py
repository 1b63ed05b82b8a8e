"""The vehicles of the batched simulator: many episodes at once, flown by their guards."""
