"""The part of the API that tends an autopilot between flights."""


def restore(address: str) -> dict[str, bool]:
    """Puts back the settings that a flight left changed on a disarmed autopilot.

    Args:
        address: As for `fly`'s `autopilots`, such as `serial:///dev/ttyACM0:921600`.

    Returns:
        For each parameter's name, `fence` and `rally points`, whether it was put back. One that you
        have changed since the flight is left as it is. It is empty if nothing was left changed.
    """
    from uav_secure.commands import restore as command

    return command.restore(address)
