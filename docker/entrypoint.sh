#!/usr/bin/env bash
set -e
# shellcheck source=/dev/null
source /opt/uav_secure/install/setup.bash
exec "$@"
