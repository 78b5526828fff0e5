"""The part of fibi_core that needs ROS 2. Only nodes and graph commands import it."""

import os
import sys
import sysconfig

# pip puts the messages' definitions here, and nothing sources a set-up script for it.
os.environ["AMENT_PREFIX_PATH"] = os.pathsep.join(
    filter(None, [os.environ.get("AMENT_PREFIX_PATH"), sysconfig.get_path("data")])
)

# The first message would also load the whole compiler of messages, with its parser and its template
# engine. That is optional, and takes several megabytes.
sys.modules.setdefault("rosidl_generator_py.generate_py_impl", None)  # type: ignore[arg-type]
