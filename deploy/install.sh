#!/bin/bash
# Installs or upgrades Landsight as a service on Raspberry Pi OS (64-bit, Bookworm or Trixie).
# The settings and the index are preserved. Run from a directory that bundle.sh created, it needs no network.
#
# Usage: sudo deploy/install.sh [--kiosk] [--open-web] [--profile P]...
#
#   --kiosk      Boot into the kiosk view on the HDMI screen, which never blanks.
#   --open-web   Open the owner's page to the network, and print its link and QR code.
#   --profile P  Fetch this profile's model, if it has one: {profiles}. A new index uses the first.
#                By default standard and fast; on a board with 512 MB, fast alone.
set -euo pipefail
umask 022
# shellcheck source=deploy/common.sh
. "$(dirname "$0")/common.sh"

enable_kiosk=false open_web=false profiles=()
while (($#)); do
    case $1 in
    --kiosk) enable_kiosk=true ;;
    --open-web) open_web=true ;;
    --profile) validate_profile "${2-}" && profiles+=("$2") && shift ;;
    -h | --help) print_help && exit ;;
    *) exit_with_usage_error "There is no option $1" ;;
    esac
    shift
done
if ((${#profiles[@]} == 0)); then
    profiles=("${DEFAULT_PROFILES[@]}")
    (($(getconf _PHYS_PAGES) * $(getconf PAGE_SIZE) > 600 * 10 ** 6)) || profiles=(fast)
fi

is_offline() { [[ -f $source_directory/made-for ]]; }

run_landsight() {
    (cd "$STATE_DIRECTORY" && umask 007 && runuser -u landsight -- "$release_directory/bin/landsight" "$@")
}

check_system() {
    local system
    # shellcheck source=/dev/null
    system="$(. /etc/os-release && echo "${VERSION_CODENAME-}") $(dpkg --print-architecture)"
    [[ $system =~ ^(bookworm|trixie)\ (arm64|amd64)$ ]] ||
        exit_with_error "This system is $system." \
            "Landsight needs a 64-bit Raspberry Pi OS or Debian, Bookworm or Trixie."
    if is_offline && [[ $(<"$source_directory/made-for") != "$system" ]]; then
        exit_with_error "This bundle was made for $(<"$source_directory/made-for"), and this system is $system." \
            "Run bundle.sh again."
    fi
}

# A desktop's display manager occupies the screen and tty7, which the kiosk needs.
check_display_manager() {
    if is_systemd_running && systemctl --quiet is-active display-manager.service ||
        { systemctl --quiet is-enabled display-manager.service 2>/dev/null &&
            [[ $(systemctl get-default) == graphical.target ]]; }; then
        exit_with_error "--kiosk needs the screen, which the desktop's display manager holds." \
            "Run 'sudo systemctl set-default multi-user.target', reboot, and run this again."
    fi
}

is_picamera2_outdated() {
    # lt-nl is false for an empty version, which means that the package is not installed.
    dpkg --compare-versions "$(dpkg-query --show --showformat '${Version}' python3-picamera2 2>/dev/null)" \
        lt-nl "$MIN_PICAMERA2_VERSION"
}

install_packages() {
    print_step "Installing system packages"
    local apt_options=(-qq -o DPkg::Lock::Timeout=600) packages=("${PACKAGES[@]}")
    if is_offline; then
        ln -s "$source_directory/debs" "$temporary_directory/debs" # An apt source URI cannot contain a space.
        mkdir -p "$temporary_directory/lists/partial" "$temporary_directory/no-sources"
        echo "deb [trusted=yes] file:$temporary_directory/debs ./" >"$temporary_directory/sources.list"
        apt_options+=(-o "Dir::Etc::SourceList=$temporary_directory/sources.list"
            -o "Dir::Etc::SourceParts=$temporary_directory/no-sources"
            -o "Dir::State::Lists=$temporary_directory/lists" -o APT::Sandbox::User=root)
    fi
    apt-get "${apt_options[@]}" update
    if apt-cache "${apt_options[@]}" show "${PI_PACKAGES[0]}" &>/dev/null; then
        packages+=("${PI_PACKAGES[@]}")
    else
        echo "This is not Raspberry Pi OS, so there is no Pi camera or GPIO. USB and network cameras work." >&2
    fi
    if $enable_kiosk; then packages+=("${KIOSK_PACKAGES[@]}"); fi
    export DEBIAN_FRONTEND=noninteractive
    # Older images come with RPi.GPIO, which fails on a Pi 5, and which its successor rpi-lgpio replaces.
    apt-get "${apt_options[@]}" install --no-install-recommends --no-upgrade "${packages[@]}"
    if is_picamera2_outdated; then
        # Together, because picamera2 follows libcamera's unstable API.
        apt-get "${apt_options[@]}" install --no-install-recommends --only-upgrade python3-picamera2 python3-libcamera
        ! is_picamera2_outdated ||
            exit_with_error "python3-picamera2 is older than $MIN_PICAMERA2_VERSION, and apt has no newer one." \
                "Restore Raspberry Pi's archive in apt's sources, and run this again."
    fi
}

# Each run builds a new directory, so a failure does not affect the running release.
build_release() {
    print_step "Installing Landsight"
    local pip_options=(--quiet --disable-pip-version-check --no-cache-dir --only-binary :all:) requirement=".[$EXTRAS]"
    if is_offline; then pip_options+=(--no-index --find-links wheels) requirement="landsight[$EXTRAS]"; fi
    chmod 755 "$release_directory"
    # picamera2 is a system package, and its extension modules work only with the system's NumPy.
    /usr/bin/python3 -m venv --system-site-packages "$release_directory"
    "$release_directory/bin/python" -I -c 'import numpy; print("numpy==" + numpy.__version__)' \
        >"$temporary_directory/constraints"
    (cd "$source_directory" && TMPDIR=$temporary_directory "$release_directory/bin/python" -I -m pip install \
        "${pip_options[@]}" --no-warn-conflicts --constraint "$temporary_directory/constraints" "$requirement") ||
        exit_with_error "pip could not install Landsight. Fix the cause above and run this again."
    install -m 755 "$source_directory/deploy/landsight-kiosk" "$release_directory/bin"
    install -m 644 -D -t "$release_directory/systemd" "$source_directory"/systemd/*.service
}

# Usage: add_user NAME HOME GROUP...
add_user() {
    local name=$1 home_directory=$2 group
    id "$name" &>/dev/null ||
        useradd --system --user-group --home-dir "$home_directory" --shell /usr/sbin/nologin "$name"
    for group in "${@:3}"; do
        if getent group "$group" >/dev/null; then usermod --append --groups "$group" "$name"; fi
    done
}

set_up_users_and_settings() {
    print_step "Setting up the user and the settings"
    add_user landsight "$STATE_DIRECTORY" video render gpio spi i2c
    if $enable_kiosk; then add_user landsight-kiosk /nonexistent video render; fi
    if [[ ${SUDO_USER:-root} != root ]]; then usermod --append --groups landsight "$SUDO_USER"; fi
    install -d -m 2770 -o landsight -g landsight "$STATE_DIRECTORY"
    [[ -e $SETTINGS_FILE ]] || install -D -m 644 "$source_directory/deploy/landsight.toml" "$SETTINGS_FILE"
    [[ -e /etc/landsight/mqtt-password ]] || install -m 600 /dev/null /etc/landsight/mqtt-password
    "$release_directory/bin/python" -I "$source_directory/deploy/edit_settings.py" \
        "$SETTINGS_FILE" "$enable_kiosk" "$open_web"
}

fetch_models() {
    print_step "Fetching the models for: ${profiles[*]}"
    local source_options=()
    chmod 755 "$temporary_directory"
    install -d -o landsight "$temporary_directory/hub"
    if is_offline; then
        # The service's user may not be able to read a USB drive or a home directory.
        cp -R "$source_directory/models" "$temporary_directory/models" && chmod -R a+rX "$temporary_directory/models"
        source_options=(--from "$temporary_directory/models")
    fi
    HF_HOME=$temporary_directory/hub run_landsight fetch "${profiles[@]/#/--profile=}" "${source_options[@]}"
    # Without LANDSIGHT_INDEX, this would change the profile of an existing index that the settings name.
    local index_path=$STATE_DIRECTORY/index.landsight
    [[ -e $index_path ]] || LANDSIGHT_INDEX=$index_path run_landsight teach --profile "${profiles[0]}"
}

# Usage: activate_release RELEASE_DIRECTORY
activate_release() {
    ln -sfn "$1" "$PROGRAM_DIRECTORY/next" && mv -T "$PROGRAM_DIRECTORY/next" "$PROGRAM_DIRECTORY/current"
    ln -sfn "$PROGRAM_DIRECTORY/current/bin/landsight" /usr/local/bin/landsight
    install -m 644 "$1"/systemd/*.service "$UNIT_DIRECTORY"
    sync
    systemctl --quiet enable landsight.service
    if is_systemd_running; then systemctl daemon-reload && systemctl restart landsight.service; fi
}

start_service() {
    print_step "Starting the service"
    local previous_release_directory
    previous_release_directory=$(readlink "$PROGRAM_DIRECTORY/current" || true)
    if ! activate_release "$release_directory"; then
        journalctl --unit landsight.service --lines 10 --no-pager >&2
        [[ -n $previous_release_directory ]] ||
            exit_with_error "The service did not start. Fix the cause above; systemd keeps retrying."
        activate_release "$previous_release_directory" || true
        exit_with_error "The new release did not start, so the previous one was restored." \
            "Fix the cause above and run this again."
    fi
    if $enable_kiosk; then systemctl --quiet enable landsight-kiosk.service; fi
    if is_systemd_running && systemctl --quiet is-enabled landsight-kiosk.service; then
        systemctl restart --no-block landsight-kiosk.service
    fi
}

remove_unused_directories() {
    local directory
    rm -rf "$temporary_directory"
    for directory in "$PROGRAM_DIRECTORY"/release-*; do
        [[ $directory -ef $PROGRAM_DIRECTORY/current ]] || rm -rf "$directory"
    done
}

require_root
check_system
if $enable_kiosk; then check_display_manager; fi
mkdir -p "$PROGRAM_DIRECTORY"
exec 9<"$PROGRAM_DIRECTORY"
flock --nonblock 9 || exit_with_error "Another installation is in progress. Wait for it to finish."
temporary_directory=$(mktemp -d -p /var/tmp) # /tmp may be a tmpfs, and a Zero 2 W has too little memory.
release_directory=$(mktemp -d "$PROGRAM_DIRECTORY/release-XXXXXX")
trap remove_unused_directories EXIT

install_packages
build_release
set_up_users_and_settings
fetch_models
start_service

if is_systemd_running; then print_step "Landsight is running"; else print_step "Landsight starts at the next boot"; fi
if $open_web; then run_landsight link; fi
cat <<END
Settings: $SETTINGS_FILE
Log in again to use these without sudo:
  landsight doctor          checks the camera and the other components
  landsight teach photos/   teaches one landmark per subdirectory
END
