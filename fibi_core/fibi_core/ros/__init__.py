"""The part of fibi_core that needs ROS 2. Only nodes and graph commands import it."""

import ctypes
import os
import sysconfig

_M_ARENA_MAX = -8  # From glibc's malloc.h.

# pip puts the messages' definitions here, and nothing sources a set-up script for it.
os.environ["AMENT_PREFIX_PATH"] = os.pathsep.join(
    filter(None, [os.environ.get("AMENT_PREFIX_PATH"), sysconfig.get_path("data")])
)

# glibc would give each of some 35 threads a heap, and each heap would keep its own spare memory.
if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
    mallopt(_M_ARENA_MAX, 1)
