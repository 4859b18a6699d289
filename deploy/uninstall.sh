#!/bin/bash
# Removes the Landsight service and program. The settings, the models and the index are preserved,
# and install.sh reuses them.
#
# Usage: sudo deploy/uninstall.sh
set -euo pipefail
# shellcheck source=deploy/common.sh
. "$(dirname "$0")/common.sh"

case ${1-} in
"") ;;
-h | --help) print_help && exit ;;
*) exit_with_usage_error "There is no option $1" ;;
esac
require_root

for unit in landsight-kiosk.service landsight.service; do
    [[ -e $UNIT_DIRECTORY/$unit ]] || continue
    if is_systemd_running; then systemctl stop "$unit"; fi
    systemctl --quiet disable "$unit"
    rm "$UNIT_DIRECTORY/$unit"
done
if is_systemd_running; then systemctl daemon-reload; fi
rm -rf "$PROGRAM_DIRECTORY" /usr/local/bin/landsight
echo "Landsight is removed. The index is still in $STATE_DIRECTORY, and the settings in $SETTINGS_FILE."
