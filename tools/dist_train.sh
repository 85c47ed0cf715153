#!/usr/bin/env bash
# Trains in N processes on this node: NCCL on GPUs, gloo on CPUs.
if [[ $# -lt 2 ]]; then
  echo "usage: $0 CONFIG N [arguments of train]" >&2
  exit 2
fi
exec "$(dirname "$0")/dist_run.sh" "$2" train "$1" "${@:3}"
