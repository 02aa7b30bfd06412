#!/usr/bin/env bash
# Usage: bash benchmarks/cluster/namespaces.sh WORK MIX ADAPT-OPTIONS...
#
# Runs `ldpt adapt` alone, on two Dask workers, and on two of which one is killed, and compares the
# tables' bytes. The scheduler and each worker have a network namespace of their own, joined by
# virtual cables that lead nowhere else. It needs root, `unshare`, `nsenter` and `ip`.
set -euo pipefail
if [ "${1:-}" != --inside ]; then exec unshare --net bash "$0" --inside "$@"; fi
work=$(realpath "$2") scheduler=tcp://10.0.0.1:8786 started=()
shift 2
mkdir "$work"
trap 'kill "${started[@]}" 2>/dev/null' EXIT

ip link set lo up
ip link add switch type bridge
ip address add 10.0.0.1/24 dev switch
ip link set switch up
dask scheduler --host 10.0.0.1 --no-dashboard 2>"$work/scheduler.log" &
started+=($!)

for node in 2 3; do
    unshare --net --ipc sleep infinity &
    holder=$! && started+=("$holder") && sleep 1
    ip link add "port$node" type veth peer name cable netns "$holder"
    ip link set "port$node" master switch up
    inside=(nsenter --net --ipc --target "$holder")
    "${inside[@]}" sh -c "ip link set lo up; ip address add 10.0.0.$node/24 dev cable; ip link set cable up"
    mkdir "$work/node$node"
    TMPDIR=$work/node$node "${inside[@]}" dask worker $scheduler --host "10.0.0.$node" --nthreads 1 \
        --memory-limit 0 --no-nanny --no-dashboard 2>"$work/worker$node.log" &
    started+=($!)
done

digest() { (cd "$work/$1" && find . -name '*.gz' -o -name 'lex.*' -o -name '*.parquet' | sort | xargs cat | sha256sum); }

ldpt adapt "$@" -o "$work/alone"
SECONDS=0
ldpt adapt "$@" -o "$work/cluster" --scheduler $scheduler
(sleep $((SECONDS / 3)) && kill -9 "${started[-1]}") &
ldpt adapt "$@" -o "$work/killed" --scheduler $scheduler

grep -E 'Register worker|Remove worker' "$work/scheduler.log"
for name in alone cluster killed; do echo "$(digest $name) $name"; done
[ "$(digest alone)" = "$(digest cluster)" ] && [ "$(digest alone)" = "$(digest killed)" ]
