#!/usr/bin/env bash
# Tests in N processes on this node: NCCL on GPUs, gloo on CPUs.
if [[ $# -lt 3 ]]; then
  echo "usage: $0 CONFIG CHECKPOINT N [arguments of test]" >&2
  exit 2
fi
exec "$(dirname "$0")/dist_run.sh" "$3" test "$1" "$2" "${@:4}"
