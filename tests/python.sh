# shellcheck shell=bash
# Sourced by the scripts that run Python. Installs the pinned requirements once, and puts them on the PATH.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/scratchpad
if ! cmp -s "$root/tests/requirements.txt" "$cache/python/requirements.txt"; then
  python3 -m venv "$cache/python"
  "$cache/python/bin/pip" install --quiet --requirement "$root/tests/requirements.txt"
  cp "$root/tests/requirements.txt" "$cache/python"
fi
export PATH=$cache/python/bin:$PATH PYTHONPATH=$root/tests:$root/tests/agents

# Unless SCRATCHPAD_BIN names a binary, builds one: `debug` or `release`.
choose_binary() {
  if [ -z "${SCRATCHPAD_BIN:-}" ]; then
    cargo build --quiet --manifest-path "$root/Cargo.toml" --profile "${1/debug/dev}"
    SCRATCHPAD_BIN=${CARGO_TARGET_DIR:-$root/target}/$1/scratchpad
  fi
  SCRATCHPAD_BIN=$(realpath -e "$SCRATCHPAD_BIN")
  export SCRATCHPAD_BIN
}

# Installs the real agents, and runs a command with loopback as its only network.
exec_in_agent_lab() {
  for tool in npm node micromamba git ip unshare setsid setpriv bwrap socat; do
    command -v "$tool" >/dev/null || { echo "$tool is missing; docs/agents.md lists what to install" >&2; exit 1; }
  done
  export AGENT_LAB_NPM=${AGENT_LAB_NPM:-${XDG_CACHE_HOME:-$HOME/.cache}/agent-lab}
  # pi refuses an older Node.
  [ -x "$AGENT_LAB_NPM/node22/bin/node" ] || micromamba create -q -y -p "$AGENT_LAB_NPM/node22" -c conda-forge nodejs=22
  if ! cmp -s "$root/tests/agents/agents.txt" "$AGENT_LAB_NPM/agents.txt"; then
    mkdir -p "$AGENT_LAB_NPM"
    xargs npm install --no-audit --no-fund --save-exact --prefix "$AGENT_LAB_NPM" <"$root/tests/agents/agents.txt"
    cp "$root/tests/agents/agents.txt" "$AGENT_LAB_NPM"
  fi
  local enter=(unshare --net)
  if [ "$(id -u)" != 0 ]; then
    # Root in the namespace only for as long as it takes to bring loopback up.
    enter+=(--map-root-user)
    set -- unshare --map-user="$(id -u)" --map-group="$(id -g)" "$@"
  fi
  exec "${enter[@]}" sh -c 'ip link set lo up && exec "$@"' sh "$@"
}
