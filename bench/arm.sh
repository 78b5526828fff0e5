#!/usr/bin/env bash
# Runs Fibi's on-board code on an emulated ARM processor.
#
#   bench/arm.sh v6 FOLDER             # every class, on a Pi Zero W's instruction set (armel)
#   bench/arm.sh count FOLDER [MODEL]  # instructions a frame, with hardware floats (armhf)
#
# On Debian 12, with qemu-user and gcc installed. It unpacks Debian's ARM Python, numpy and OpenCV
# into FOLDER (about 1 GB each way), from this machine's own apt sources, and installs nothing.
set -euo pipefail
fibi=$(cd "$(dirname "$0")/.." && pwd)
case ${1:-} in
  v6) arch=armel abi=gnueabi ;;
  count) arch=armhf abi=gnueabihf ;;
  *) echo "Give v6 or count." >&2 && exit 2 ;;
esac
work=$(realpath -m "${2:?Give a folder to work in.}")/$arch
root=$work/root

if [[ ! -e $work/unpacked ]]; then
  mkdir -p "$work"/{lists,archives}/partial "$root"
  touch "$work/status"
  apt=(apt-get -qq -o "APT::Architecture=$arch" -o "APT::Architectures=$arch" -o Debug::NoLocking=1
    -o "Dir::State::lists=$work/lists" -o "Dir::State::status=$work/status" -o "Dir::Cache=$work"
    -o "Dir::Cache::archives=$work/archives" -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update
  "${apt[@]}" install --download-only --no-install-recommends python3-{opencv,pigpio,yaml}
  printf '%s\0' "$work"/archives/*.deb | xargs -0 -I{} dpkg -x {} "$root"
  touch "$work/unpacked"
fi

libraries=$root/usr/lib/arm-linux-$abi
python=(-L "$root"
  -E "LD_LIBRARY_PATH=$root/lib/arm-linux-$abi:$libraries:$libraries/blas:$libraries/lapack:$root/usr/lib"
  -E "PYTHONHOME=$root/usr" -E "PYTHONPYCACHEPREFIX=$work/bytecode"
  -E "PYTHONPATH=$(printf '%s:' "$fibi"/fibi_{core,sensors,perception,control})"
  "$root/usr/bin/python3")

if [[ $1 == v6 ]]; then
  qemu-arm -cpu arm1176 "${python[@]}" "$fibi/bench/onboard_logic.py"
else
  gcc -shared -fPIC -o "$work/count.so" "$fibi/bench/count_instructions.c"
  # Each count comes just before the name of its stage.
  qemu-arm -plugin "$work/count.so" "${python[@]}" "$fibi/bench/arm_stages.py" "${3:-tiny}" |
    awk '/^[0-9]+$/ { count = $0; next } { printf "%6.1f M  %s\n", count / 1e6, $0 }'
fi
