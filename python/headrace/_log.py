"""Sends the library's log to the logger `headrace`."""

import logging

_LOGGER = logging.getLogger("headrace")


def log(level: int, message: str) -> None:
    _LOGGER.log(level, "%s", message)
