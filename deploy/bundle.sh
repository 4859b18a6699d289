#!/bin/bash
# Creates a directory that installs Landsight on a Pi without a network: system packages, wheels and models.
# Run it on Debian or Ubuntu (WSL too). It needs no root, and obtains uv and a supported Python if they are missing.
#
# Usage: deploy/bundle.sh bookworm|trixie DIRECTORY [--kiosk] [--profile P]... [--debian ARCH]
# Then:  sudo bash DIRECTORY/deploy/install.sh    (on the Pi, with the same --kiosk and --profile)
#
#   --kiosk        Include the browser for the kiosk view.
#   --profile P    Include only this profile's model, if it has one: {profiles}.
#   --debian ARCH  For plain Debian on arm64 or amd64, instead of Raspberry Pi OS.
set -euo pipefail
# shellcheck source=deploy/common.sh
. "$(dirname "$0")/common.sh"
checkout=$source_directory
# shellcheck source=scripts/toolchain.sh
. "$checkout/scripts/toolchain.sh"

declare -A GLIBC_MINOR=([bookworm]=36 [trixie]=41)
declare -A MACHINE=([arm64]=aarch64 [amd64]=x86_64)
DEBIAN_KEYRING=/usr/share/keyrings/debian-archive-keyring.gpg

packages=("${PACKAGES[@]}") profiles=() operands=() arch=arm64 is_for_pi=true
while (($#)); do
    case $1 in
    --kiosk) packages+=("${KIOSK_PACKAGES[@]}") ;;
    --profile) validate_profile "${2-}" && profiles+=("$2") && shift ;;
    --debian)
        [[ ${2-} =~ ^(arm64|amd64)$ ]] || exit_with_usage_error "--debian takes arm64 or amd64"
        arch=$2 is_for_pi=false && shift
        ;;
    -h | --help) print_help && exit ;;
    -*) exit_with_usage_error "There is no option $1" ;;
    *) operands+=("$1") ;;
    esac
    shift
done
[[ ${#operands[@]} == 2 && ${operands[0]} =~ ^(bookworm|trixie)$ ]] ||
    exit_with_usage_error "Name bookworm or trixie, and a directory"
suite=${operands[0]} output_directory=$(realpath -m "${operands[1]}")
((${#profiles[@]})) || profiles=("${DEFAULT_PROFILES[@]}")

# With an empty dpkg status, apt downloads every dependency that any OS image could lack.
download_debs() {
    print_step "Downloading system packages"
    local apt_root=$temporary_directory/apt
    mkdir -p "$apt_root"/{etc/apt/{apt.conf.d,preferences.d,sources.list.d},var/lib/dpkg}
    mkdir -p "$apt_root"/var/{lib/apt/lists,cache/apt/archives}/partial
    touch "$apt_root/var/lib/dpkg/status"
    cat >"$apt_root/etc/apt/sources.list" <<END
deb [signed-by=$DEBIAN_KEYRING] http://deb.debian.org/debian $suite main
deb [signed-by=$DEBIAN_KEYRING] http://deb.debian.org/debian-security $suite-security main
END
    if $is_for_pi; then
        # The build machine lacks this archive's signing key, so only TLS authenticates it.
        echo "deb [trusted=yes] https://archive.raspberrypi.com/debian $suite main" >>"$apt_root/etc/apt/sources.list"
        packages+=("${PI_PACKAGES[@]}")
    fi
    echo "Dir \"$apt_root\"; APT { Architecture $arch; Architectures { $arch; }; Sandbox::User root; };" \
        >"$apt_root/apt.conf"
    APT_CONFIG=$apt_root/apt.conf apt-get -qq update --error-on=any
    APT_CONFIG=$apt_root/apt.conf apt-get -qq install --download-only --no-install-recommends "${packages[@]}"
    mv "$apt_root"/var/cache/apt/archives/*.deb "$output_directory/debs"
    (cd "$output_directory/debs" && apt-ftparchive packages . >Packages)
}

download_wheels() {
    print_step "Downloading Python packages"
    local minor_version numpy_version platform_options=(--platform "manylinux2014_${MACHINE[$arch]}")
    for minor_version in $(seq 17 "${GLIBC_MINOR[$suite]}"); do
        platform_options+=(--platform "manylinux_2_${minor_version}_${MACHINE[$arch]}")
    done
    numpy_version=$(dpkg-deb --field "$output_directory"/debs/python3-numpy_*.deb Version | grep -oP '\d+\.\d+\.\d+')
    uv venv --quiet --python "$interpreter" "$temporary_directory/venv"
    uv pip install --quiet --python "$temporary_directory/venv" pip "$source_directory"
    "${pip[@]}" wheel --no-deps --wheel-dir "$output_directory/wheels" "$source_directory"
    # LiteRT requires backports-strenum, whose version 1.3 excludes Python 3.11. uv ignores that upper bound.
    printf '%s\n' "numpy==$numpy_version" "backports-strenum<1.3" >"$temporary_directory/constraints"
    # pip would evaluate the environment markers for this machine; uv evaluates them for the Pi.
    uv pip compile --quiet --refresh --output-file "$temporary_directory/requirements" --only-binary :all: \
        --python "$temporary_directory/venv/bin/python" --python-version "${SYSTEM_PYTHON[$suite]}" \
        --python-platform "${MACHINE[$arch]}-manylinux_2_36" --constraint "$temporary_directory/constraints" \
        --no-emit-package numpy --extra "$EXTRAS" "$source_directory/pyproject.toml"
    "${pip[@]}" download --no-deps --only-binary :all: --python-version "${SYSTEM_PYTHON[$suite]}" \
        "${platform_options[@]}" --dest "$output_directory/wheels" --requirement "$temporary_directory/requirements"
}

[[ -f $DEBIAN_KEYRING && -x /usr/bin/apt-ftparchive ]] ||
    exit_with_error "This needs apt's tools and Debian's keys. Run: sudo apt install apt-utils debian-archive-keyring"
[[ -z $(ls -A "$output_directory" 2>/dev/null) ]] ||
    exit_with_error "$output_directory is not empty. Name a new directory."
require_uv
# Any supported Python can convert the models. The wheels are chosen for the Pi's.
interpreter=$(require_python "$(get_supported_python_range)")
temporary_directory=$(mktemp -d)
trap 'rm -rf "$temporary_directory"' EXIT
pip=("$temporary_directory/venv/bin/python" -I -m pip --quiet --disable-pip-version-check)

mkdir -p "$output_directory"/{debs,wheels,models}
download_debs
download_wheels
print_step "Fetching the models"
LANDSIGHT_MODELS=$output_directory/models "$temporary_directory/venv/bin/landsight" fetch "${profiles[@]/#/--profile=}"
echo "$suite $arch" >"$output_directory/made-for"
list_profile_names >"$output_directory/profile-names"
cp -R "$source_directory"/{deploy,systemd} "$output_directory" # Last, so that an incomplete bundle has no installer.
print_step "Copy $output_directory to the Pi, and there run:" \
    "sudo bash $(printf %q "${output_directory##*/}")/deploy/install.sh"
