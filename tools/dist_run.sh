#!/usr/bin/env bash
# dist_run.sh N COMMAND [arguments]: what dist_train.sh and dist_test.sh share.
checkout="$(cd "$(dirname "$0")/.." && pwd)"

# The active environment's Python, or else the one that `make` set up.
python=python
if [[ -x $checkout/.venv/bin/python ]] && ! command -v bev-plugins >/dev/null; then
  python=$checkout/.venv/bin/python
fi

PYTHONPATH="$checkout${PYTHONPATH:+:$PYTHONPATH}" exec "${PYTHON:-$python}" -m bev_plugins.cli.torchrun \
  --nnodes="${NNODES:-1}" --node-rank="${NODE_RANK:-0}" \
  --master-addr="${MASTER_ADDR:-127.0.0.1}" --master-port="${PORT:-29500}" \
  --nproc-per-node="$1" --module bev_plugins.cli "$2" --launcher pytorch "${@:3}"
