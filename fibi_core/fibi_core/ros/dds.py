"""Starts ROS 2, and changes some of Fast DDS's defaults.

Buffers are made as they are needed. By default, each topic and service starts with many, which
costs a megabyte a node. The other two changes apply if the graph reaches other machines.

Sends never block. When a laptop leaves the Wi-Fi, packets for it fill the socket's buffer, and by
default the next publication then waits for seconds, with the motors' lock held.

The supervisor announces itself often. Fast DDS answers a newcomer only once, and that answer can be
lost, or come before the newcomer listens. An emergency stop would then wait up to 3 s for the next.
"""

from __future__ import annotations

import contextlib
import os
import socket
import tempfile
from collections.abc import Iterator, Sequence

import rclpy
from rclpy.signals import SignalHandlerOptions

from fibi_core.errors import FibiError

_RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE"
_PEERS = "ROS_STATIC_PEERS"
_PROFILES = "FASTRTPS_DEFAULT_PROFILES_FILE"
_USER_SETTINGS = (
    _PROFILES,
    "FASTDDS_BUILTIN_TRANSPORTS",
    "ROS_DISCOVERY_SERVER",
    "ROS_LOCALHOST_ONLY",
)

_PROFILE = """\
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <data_writer profile_name="fibi" is_default_profile="true">{buffers}</data_writer>
  <data_reader profile_name="fibi" is_default_profile="true">{buffers}</data_reader>
  {transports}
  <participant profile_name="fibi" is_default_profile="true">
    <rtps>
      <allocation>
        <send_buffers>
          <preallocated_number>1</preallocated_number><dynamic>true</dynamic>
        </send_buffers>
      </allocation>
      {network}
    </rtps>
  </participant>
</profiles>
"""
_FEW_BUFFERS = """
<topic><resourceLimitsQos><allocated_samples>1</allocated_samples></resourceLimitsQos></topic>"""
_TRANSPORTS = """
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>shared_memory</transport_id>
      <type>SHM</type>
    </transport_descriptor>
    <transport_descriptor>
      <transport_id>udp</transport_id>
      <type>UDPv4</type>
      <maxInitialPeersRange>32</maxInitialPeersRange>
      <non_blocking_send>true</non_blocking_send>
    </transport_descriptor>
  </transport_descriptors>"""
_NETWORK = """
<userTransports>
  <transport_id>shared_memory</transport_id>
  <transport_id>udp</transport_id>
</userTransports>
<useBuiltinTransports>false</useBuiltinTransports>
<builtin>{discovery}</builtin>"""
_FREQUENT_ANNOUNCEMENTS = """
<discovery_config>
  <leaseAnnouncement><sec>0</sec><nanosec>200000000</nanosec></leaseAnnouncement>
</discovery_config>"""
_NO_MULTICAST = """
<metatrafficUnicastLocatorList><locator><udpv4/></locator></metatrafficUnicastLocatorList>
<initialPeersList>{peers}</initialPeersList>"""
_PEER = "<locator><udpv4><address>{}</address></udpv4></locator>"


@contextlib.contextmanager
def ros_context(arguments: Sequence[str], *, quick_to_find: bool) -> Iterator[rclpy.Context]:
    """Yield a new context, and shut it down afterwards."""
    context, reach = rclpy.Context(), os.environ.get(_RANGE) or "SUBNET"
    peers = list(filter(None, os.environ.get(_PEERS, "").split(";")))
    named_only = reach == "LOCALHOST" and bool(peers)
    with contextlib.ExitStack() as stack:
        if _is_stock_fast_dds():
            discovery = _FREQUENT_ANNOUNCEMENTS if quick_to_find else ""
            if named_only:
                # With LOCALHOST, ROS 2 would add a transport of its own, which blocks. So the
                # profile confines discovery in its place, and in the same way.
                hosts = ["127.0.0.1", *map(_address, peers)]
                discovery += _NO_MULTICAST.format(peers="".join(map(_PEER.format, hosts)))
                os.environ[_RANGE] = "SYSTEM_DEFAULT"
            far = named_only or reach == "SUBNET"
            network, transports = _NETWORK.format(discovery=discovery) * far, _TRANSPORTS * far
            text = _PROFILE.format(buffers=_FEW_BUFFERS, transports=transports, network=network)
            profile = stack.enter_context(tempfile.NamedTemporaryFile("w", suffix=".xml"))
            print(text, file=profile, flush=True)
            os.environ[_PROFILES] = profile.name
            stack.callback(os.environ.pop, _PROFILES, None)
        rclpy.init(
            args=list(arguments), context=context, signal_handler_options=SignalHandlerOptions.NO
        )
        os.environ[_RANGE] = reach  # ROS 2 has read it, and no child process must inherit ours.
        stack.callback(context.try_shutdown)
        yield context


def _is_stock_fast_dds() -> bool:
    """Tell whether this is Jazzy's Fast DDS, which reads the profile, with no settings of the user's."""
    return (
        "fastrtps" in rclpy.get_rmw_implementation_identifier()
        and os.environ.get("ROS_DISTRO", "jazzy") == "jazzy"
        and all(os.environ.get(name, "") in ("", "0") for name in _USER_SETTINGS)
    )


def _address(peer: str) -> str:
    try:
        return socket.gethostbyname(peer.strip())
    except (OSError, UnicodeError):
        raise FibiError(f"{_PEERS}: '{peer}' is not found. Give its IPv4 address.") from None
