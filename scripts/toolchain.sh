# Obtains uv, and through it a Python interpreter. Source it with `checkout` set to the repository's absolute path.
# shellcheck shell=sh disable=SC2154

tools_directory=$checkout/.tools
setup_log=$tools_directory/setup.log

# Usage: run_logged ERROR_MESSAGE COMMAND...
# Sends the command's stderr to the log, so that a failure prints one line.
run_logged() {
    error_message=$1
    shift
    "$@" 2>>"$setup_log" && return
    echo "Error: $error_message (details: $setup_log)" >&2
    exit 1
}

# From /, because a pyenv shim fails in the checkout if pyenv lacks the version in .python-version.
install_uv() (
    cd /
    for candidate in "${PYTHON:-python3}" python3 /usr/bin/python3 python; do
        if "$candidate" -I -c 'import sys; sys.exit(sys.version_info < (3, 9))'; then
            PIP_REQUIRE_VIRTUALENV=0 "$candidate" -I "$checkout/scripts/install_uv.py" "$tools_directory/uv" >&2
            return
        fi
    done
    return 1
)

# Puts a working uv on PATH.
require_uv() {
    mkdir -p "$tools_directory" || exit
    : >"$setup_log"
    uv --version >/dev/null 2>&1 && return
    PATH=$tools_directory/uv/bin:$PATH
    uv --version >/dev/null 2>&1 && return
    run_logged "uv is missing and could not be installed from PyPI. Check the network or install uv, and run this again" \
        install_uv
    hash -r
}

get_supported_python_range() { sed -n 's/^requires-python = "\(.*\)".*/\1/p' "$checkout/pyproject.toml"; }

find_or_download_python() {
    uv python find --system --no-project "$1" ||
        { UV_PYTHON_INSTALL_BIN=0 uv python install "$1" && uv python find --system --no-project "$1"; }
}

# Usage: require_python VERSION_OR_PATH
# Prints the interpreter's path.
require_python() {
    run_logged "Python $1 is missing and uv could not download it. Install Python $1, and run this again" \
        find_or_download_python "$1"
}
