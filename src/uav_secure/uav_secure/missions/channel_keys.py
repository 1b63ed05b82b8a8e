"""The `channel` keys that the shipped missions share."""

from collections.abc import Iterator
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field

from uav_secure.core.errors import BadInput
from uav_secure.core.schema import Section
from uav_secure.scenario.base import IdleKey
from uav_secure.sites.site import Site


def _fitted_file(path: str) -> str:
    # Imported here, so that other scenarios load without numba.
    from uav_secure.radio.fitted import fit_at
    from uav_secure.radio.measured import channel_file

    try:
        fit = fit_at(path)
    except BadInput as error:
        raise ValueError(str(error)) from None
    if fit.tx_power_assumed:
        raise ValueError(
            f"{path}: was fitted without the transmit power, so every loss in it may be off by "
            "the same amount; fit again with --tx-power"
        )
    return str(channel_file(path).resolve())


class ChannelKeys(Section):
    """docs/channels.md explains them."""

    measured: Annotated[str, AfterValidator(_fitted_file)] | None = None
    """The file or folder that `channel fit` wrote. It replaces the model."""
    unknown_loss_db: Annotated[float, Field(ge=-60, le=60)] = 0.0
    """More loss on the links to Bob or the BS, which the truth has and the belief lacks."""
    terrain: Literal["known", "unknown", "ignored"] = "known"
    """The loss to ridges and forest. If `unknown`, the truth has it and the belief lacks it."""
    foliage: bool = True
    """Whether trees weaken a link: a terrain's canopy, and single trees in the `site` model."""

    @property
    def differs_from_belief(self) -> bool:
        """Whether these keys make the true losses other than the believed ones."""
        return bool(self.measured or self.unknown_loss_db or self.terrain == "unknown")

    def as_briefed(self) -> Self:
        """What a policy is told."""
        terrain = "known" if self.terrain == "known" else "ignored"
        return self.model_copy(update={"unknown_loss_db": 0.0, "terrain": terrain})

    def feels_terrain(self, site: Site) -> bool:
        """Whether the site's ridges and forest add to the loss."""
        return site.terrain is not None and self.terrain != "ignored"

    def terrain_keys(self, site: Site) -> Iterator[IdleKey]:
        """The key that does nothing on a flat site."""
        if site.terrain is None:
            yield IdleKey("channel.terrain", "site", "the site is flat; name one that has terrain")

    def replaced_keys(self, *keys: str) -> Iterator[IdleKey]:
        """Those of the model, which do nothing beside a fitted file."""
        for key in keys if self.measured else ():
            yield IdleKey(
                f"channel.{key}", "channel.measured", "the fitted file decides it; drop that"
            )
