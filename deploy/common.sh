# Constants and functions for the scripts in this directory.
# shellcheck shell=bash disable=SC2034

unset PYTHONPATH # It would take precedence over the packages being installed.

# The repository's root, or a bundle's.
source_directory=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

PACKAGES=(
    ca-certificates python3-venv python3-numpy python3-spidev python3-tomlkit
    libopenblas0-pthread # Without it, apt gives NumPy the unoptimized reference BLAS.
    libpangocairo-1.0-0 fonts-dejavu-core fonts-noto-core fonts-noto-cjk fonts-noto-color-emoji
)
# Only Raspberry Pi's archive has these. Their versions match its libcamera and kernel.
PI_PACKAGES=(python3-picamera2 python3-lgpio python3-rpi-lgpio)
# The first release that can time out and cancel a capture.
MIN_PICAMERA2_VERSION=0.3.20
# Cage needs polkitd to activate its session, but its package does not depend on it.
KIOSK_PACKAGES=(cage chromium dbus iproute2 kbd libgl1-mesa-dri libpam-systemd polkitd xwayland)
declare -A SYSTEM_PYTHON=([bookworm]=3.11 [trixie]=3.13)
EXTRAS=device,litert,mqtt,web
DEFAULT_PROFILES=(standard fast)

PROGRAM_DIRECTORY=/opt/landsight
SETTINGS_FILE=/etc/landsight/landsight.toml
STATE_DIRECTORY=/var/lib/landsight
UNIT_DIRECTORY=/etc/systemd/system

print_step() { printf '\n== %s\n' "$*" >&2; }

exit_with_error() {
    printf 'Error: %s\n' "$*" >&2
    exit 1
}

# The help text is the script's header comment, with {profiles} expanded.
print_help() { sed -n '2,/^[^#]/s/^# \?//p' "$0" | sed "s/{profiles}/$(format_profile_names)/"; }

exit_with_usage_error() {
    printf 'Error: %s. See: %s --help\n' "$*" "$0" >&2
    exit 2
}

require_root() { ((EUID == 0)) || exit_with_error "This needs root. Run it with sudo."; }

# False while an image is being prepared in a chroot.
is_systemd_running() { [[ -d /run/systemd/system ]]; }

# Prints one name per line. Arguments are validated before Python is installed, so the names are taken from the
# parameter files, one per built-in profile. A bundle has no source tree, so bundle.sh stores the list in it.
list_profile_names() {
    if [[ -f $source_directory/profile-names ]]; then
        cat "$source_directory/profile-names"
    else
        basename --suffix .json "$source_directory"/edge/landsight/parameters/*.json
    fi
}

format_profile_names() { list_profile_names | paste --serial --delimiters , | sed 's/,/, /g'; }

validate_profile() {
    local name
    for name in $(list_profile_names); do
        if [[ $1 == "$name" ]]; then return 0; fi
    done
    exit_with_usage_error "--profile takes one of $(format_profile_names)"
}
