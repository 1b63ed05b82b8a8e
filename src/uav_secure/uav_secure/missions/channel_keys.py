"""The `channel` keys that the shipped missions share."""

from collections.abc import Iterator
from typing import Annotated, Self

from pydantic import AfterValidator, Field

from uav_secure.core.errors import BadInput
from uav_secure.core.schema import Section
from uav_secure.scenario.base import IdleKey


def _fitted_file(path: str) -> str:
    # Imported here, so that other scenarios load without numba.
    from uav_secure.radio.fitted import fit_at
    from uav_secure.radio.measured import channel_file

    try:
        fit_at(path)
    except BadInput as error:
        raise ValueError(str(error)) from None
    return str(channel_file(path).resolve())


class ChannelKeys(Section):
    """docs/channels.md explains them."""

    measured: Annotated[str, AfterValidator(_fitted_file)] | None = None
    """The file or folder that `channel fit` wrote. It replaces the model."""
    unknown_loss_db: Annotated[float, Field(ge=-60, le=60)] = 0.0
    """More loss on the links to Bob or the BS, which the truth has and the belief lacks."""

    @property
    def differs_from_belief(self) -> bool:
        """Whether these keys make the true losses other than the believed ones."""
        return bool(self.measured or self.unknown_loss_db)

    def as_briefed(self) -> Self:
        """What a policy is told."""
        return self.model_copy(update={"unknown_loss_db": 0.0})

    def replaced_keys(self, *keys: str) -> Iterator[IdleKey]:
        """Those of the model, which do nothing beside a fitted file."""
        for key in keys if self.measured else ():
            yield IdleKey(
                f"channel.{key}", "channel.measured", "the fitted file decides it; drop that"
            )
