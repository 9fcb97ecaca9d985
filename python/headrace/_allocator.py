"""Loads the native module with one arena in its jemalloc. It must be the first to import it.

A writer's buffers are made on one thread and freed on another. With an arena for each of 16
threads, what they keep for later takes a third of the memory budget again. jemalloc reads its
settings only while it is loaded, and this copy of it is Headrace's own.
"""

import importlib
import os

_SETTINGS = "JE_ARROW_MALLOC_CONF"

if _SETTINGS not in os.environ:
    os.environ[_SETTINGS] = "narenas:1"
    try:
        importlib.import_module("._native", __package__)
    finally:
        del os.environ[_SETTINGS]
