#!/usr/bin/env bash
# Sets a Pi up for Fibi. It does only what is still missing, so it is safe to run again.
set -euo pipefail

USAGE="usage: sudo bash setup_pi.sh ssh|onboard [--dry-run] [--pins A,B,C,D,E,F] [--user NAME]
  ssh        what \`fibi fly --ssh\` needs: pigpiod, pinctrl, I2C and the camera's programs
  onboard    the same, and the libraries and systemd units for running Fibi on the Pi
  --dry-run  print each step, and change nothing
  --pins     the motors' six pins, or eight with a sideways motor, if they differ from wiring.yaml
  --user     the user who will run Fibi. The default is the user who typed sudo"

PIGPIO_SOURCE=https://github.com/joan2937/pigpio
PIGPIO_COMMIT=c33738a320a3e28824af7807edafda440952c05d # v79
PINCTRL_SOURCE=https://github.com/raspberrypi/utils
PINCTRL_COMMIT=a30e7c7b227d9a5e6dbedc1d343077be7ad92959
SHIPPED_UNITS=$(dirname "$(readlink -f "$0")")/systemd
UNITS=/etc/systemd/system
BOOT_CONFIG=/boot/firmware/config.txt

route='' dry_run=false pins='' user=${SUDO_USER:-} steps=0 lists_are_fresh=false

refuse() {
  echo "setup_pi.sh: $1" >&2
  exit 2
}

# Prints a step, and takes it unless this is a dry run. Every change goes through here.
step() {
  steps=$((steps + 1))
  echo "+ $*"
  $dry_run || "$@"
}

has() { command -v "$1" > /dev/null; }
is_installed() { [[ $(dpkg-query -Wf '${db:Status-Status}' "$1" 2> /dev/null) == installed ]]; }
is_ubuntu() { grep -qx 'ID=ubuntu' /etc/os-release; }
is_booted() { [[ -d /run/systemd/system ]]; }

refresh_lists() {
  $lists_are_fresh || step apt-get update -q
  lists_are_fresh=true
}

is_offered() {
  is_installed "$1" && return
  refresh_lists
  [[ $(LC_ALL=C apt-cache policy "$1") =~ Candidate:\ [0-9] ]]
}

install_packages() {
  local package missing=()
  for package; do is_installed "$package" || missing+=("$package"); done
  ((${#missing[@]})) || return 0
  refresh_lists
  step env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends "${missing[@]}"
}

# Gives a file this text. A different one that was there is kept beside it, as FILE.~1~.
write_file() {
  [[ -f $1 && $(< "$1") == "$2" ]] && return
  printf '%s\n' "$2" > "$scratch/${1##*/}"
  step install -D -m 644 --backup=numbered "$scratch/${1##*/}" "$1"
}

fetch_source() {
  install_packages ca-certificates gcc git libc6-dev make
  step git init -q "$1"
  step git -C "$1" fetch -q --depth 1 "$2" "$3"
  step git -C "$1" checkout -q FETCH_HEAD
}

install_pigpiod() {
  has pigpiod && return
  if is_offered pigpiod; then
    install_packages pigpiod
    return
  fi
  # Trixie and Ubuntu have no package. `make install` needs distutils, which their Pythons lack.
  fetch_source "$scratch/pigpio" $PIGPIO_SOURCE $PIGPIO_COMMIT
  step make -s -C "$scratch/pigpio" pigpiod
  step install -D -m 644 "$scratch/pigpio/libpigpio.so.1" /usr/local/lib/libpigpio.so.1
  step ldconfig
  step install -D "$scratch/pigpio/pigpiod" /usr/local/bin/pigpiod
}

install_pinctrl() {
  has pinctrl && return
  if is_offered raspi-utils; then
    install_packages raspi-utils
    return
  fi
  install_packages cmake g++
  fetch_source "$scratch/utils" $PINCTRL_SOURCE $PINCTRL_COMMIT
  step cmake -S "$scratch/utils/pinctrl" -B "$scratch/build"
  step make -s -C "$scratch/build" pinctrl
  step install -D "$scratch/build/pinctrl" /usr/local/bin/pinctrl
}

install_camera() {
  install_packages v4l-utils # For `fibi doctor`, which reads the sensor's mode.
  if [[ $route == ssh ]]; then
    has rpicam-vid || install_packages rpicam-apps-lite
  elif is_ubuntu; then
    install_packages ros-jazzy-camera-ros
  else
    install_packages python3-picamera2
  fi
}

install_libraries() {
  # numpy takes up OpenBLAS by itself. On the plain BLAS, the network is several times slower.
  install_packages libopenblas0-pthread python3-{numpy,opencv,pigpio,pip,yaml}
  local wanted=('mcap>=1.5') modules=mcap
  if is_ubuntu; then # Its ROS 2 and OpenCV are built for numpy 1.
    install_packages ros-jazzy-ros-base ros-dev-tools
    wanted+=('numpy<2' 'onnxruntime>=1.18') modules+=,onnxruntime
  fi
  python3 -c "import $modules" 2> /dev/null || step pip install --break-system-packages "${wanted[@]}"
}

enable_i2c() {
  write_file /etc/modules-load.d/fibi.conf i2c-dev
  grep -Eqs '^dtparam=(.*,)?i2c(_arm)?(=on|,|\s*$)' $BOOT_CONFIG && return
  step sed -i.before-fibi "\$a [all]\ndtparam=i2c_arm=on" $BOOT_CONFIG
}

# A radio that sleeps delays packets.
keep_wifi_awake() {
  install_packages iw
  write_file /etc/udev/rules.d/80-fibi-wifi.rules \
    'ACTION=="add", SUBSYSTEM=="net", KERNEL=="wlan*", RUN+="/usr/sbin/iw dev %k set power_save off"'
  if [[ -d /etc/NetworkManager ]]; then
    write_file /etc/NetworkManager/conf.d/fibi-wifi.conf $'[connection]\nwifi.powersave=2'
  fi
}

pins_of_unit() { sed -n 's/^ExecStopPost=.*pinctrl set \([0-9,-]*\) .*/\1/p' "$1" 2> /dev/null || true; }

enable_unit() { [[ -L $UNITS/multi-user.target.wants/$1.service ]] || step systemctl enable "$1"; }

install_units() {
  local before=$steps
  pins=${pins:-$(pins_of_unit $UNITS/pigpiod.service)} # Those that were given last time.
  pins=${pins:-$(pins_of_unit "$SHIPPED_UNITS/pigpiod.service")}
  write_file $UNITS/pigpiod.service \
    "$(sed "s/pinctrl set [0-9,]*/pinctrl set $pins/" "$SHIPPED_UNITS/pigpiod.service")"
  enable_unit pigpiod
  if [[ $route == onboard ]]; then
    write_file $UNITS/fibi@.service "$(< "$SHIPPED_UNITS/fibi@.service")"
  fi
  if [[ $route == onboard ]] && is_ubuntu; then
    [[ -e /etc/default/fibi ]] || write_file /etc/default/fibi 'FIBI_OPTIONS=--camera none'
    write_file $UNITS/fibi-camera@.service "$(< "$SHIPPED_UNITS/fibi-camera@.service")"
    enable_unit "fibi-camera@$user"
  fi
  if ((steps > before)) && is_booted; then step systemctl daemon-reload; fi
}

read_arguments() {
  while (($#)); do
    case $1 in
      ssh | onboard) route=$1 ;;
      --dry-run) dry_run=true ;;
      --pins=* | --user=*) set -- "$1" "${1%%=*}" "${1#*=}" "${@:2}" ;;
      --pins | --user)
        [[ -n ${2:-} ]] || refuse "$1 needs a value."
        if [[ $1 == --pins ]]; then pins=${2// /}; else user=$2; fi
        shift
        ;;
      -h | --help) echo "$USAGE" && exit ;;
      *) refuse "there is no option '$1'."$'\n'"$USAGE" ;;
    esac
    shift
  done
  [[ $route ]] || refuse "give either ssh or onboard."$'\n'"$USAGE"
  local pin='([4-9]|1[0-9]|2[0-7])'
  [[ $pins =~ ^($pin(,$pin){5}(,$pin,$pin)?)?$ ]] ||
    refuse "--pins takes six BCM numbers from 4 to 27, with commas, or eight with a sideways motor."
}

# Refuses before anything is changed. A dry run may be tried on any machine.
check_machine() {
  [[ -f $SHIPPED_UNITS/pigpiod.service ]] || refuse "copy the whole config folder, not only this file."
  if [[ $route == onboard ]] && is_ubuntu; then
    if ! [[ $user =~ ^[[:alnum:]_][[:alnum:]_.-]*$ ]] || ! id "$user" &> /dev/null; then
      refuse "give --user the name of the user who runs Fibi."
    fi
  fi
  $dry_run && return
  ((EUID == 0)) || refuse "run it with sudo, or give --dry-run."
  [[ -f $BOOT_CONFIG ]] || refuse "there is no $BOOT_CONFIG. Run it on the Pi, on Bookworm or later."
  if grep -qsE 'Raspberry Pi (Compute Module )?5' /proc/device-tree/model; then
    refuse "pigpiod does not run on a Pi 5."
  fi
  if is_ubuntu && [[ $route == ssh ]] && ! has rpicam-vid && ! is_offered rpicam-apps-lite; then
    refuse "this Ubuntu has no rpicam-vid. Use Raspberry Pi OS Lite for --ssh."
  fi
  if is_ubuntu && [[ $route == onboard ]] && ! is_offered ros-jazzy-ros-base; then
    refuse "add ROS 2's apt repository first: https://docs.ros.org/en/jazzy/Installation.html"
  fi
}

read_arguments "$@"
check_machine
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

install_pigpiod
install_pinctrl
install_camera
if [[ $route == onboard ]]; then install_libraries; fi
enable_i2c
keep_wifi_awake
install_units

if ((steps == 0)); then
  echo "Nothing to do: this Pi is set up."
elif $dry_run; then
  echo "That was a dry run. Nothing was changed."
else
  echo "Done. Restart the Pi with 'sudo reboot', and then run 'fibi doctor'."
fi
