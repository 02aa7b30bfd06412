"""`ldpt serve` under many clients, beside a Translator on the same sentences.

    python benchmarks/serving.py MODEL SENTENCES [--corrections 0.02]

Each client sends one sentence at a time, and checks the answer against the Translator's. A
correction may change other translations, so with corrections an answer counts as mixed up only if
it is that of another sentence. Each correction must come back at once. The server gets a copy of
the folder MODEL, in $TMPDIR. The exit status is 1 after any error or mixed-up answer.
"""

import json
import os
import random
import re
import secrets
import shutil
import string
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path

import click
import psutil

import ldpt
from ldpt.runtime.lines import read_lines


def _speeds(translator: ldpt.Translator, lines: list[str], size: int) -> tuple[float, float]:
    """Sentences in a second, and in a second of CPU, when `size` are given at a time."""
    wall, cpu = time.perf_counter(), time.process_time()
    for start in range(0, len(lines), size):
        translator.translate(lines[start : start + size])
    return len(lines) / (time.perf_counter() - wall), len(lines) / (time.process_time() - cpu)


def _client(
    port: int, fields: dict[str, str], expected: dict[str, str], share: float, end: float, seed: int
) -> Counter[str]:
    connection, rng, counts = HTTPConnection("127.0.0.1", port), random.Random(seed), Counter[str]()
    lines, known = list(expected), set(expected.values())

    def post(path: str, **own: str) -> str | None:
        connection.request("POST", path, json.dumps(fields | own), {"Content-Type": "text/json"})
        answer = json.load(response := connection.getresponse())
        counts["errors"] += response.status != 200
        return answer.get("translatedText")

    while time.perf_counter() < end:
        line = rng.choice(lines)
        if rng.random() < share:
            word = "".join(rng.choices(string.ascii_lowercase, k=9))
            source, target = f"{line} {word}", f"{expected[line]} {word[::-1]}"
            post("/learn", q=source, s=target)
            counts["corrections"] += 1
            counts["corrections that did not come back"] += post("/translate", q=source) != target
        else:
            found = post("/translate", q=line)
            counts["mixed up"] += found != expected[line] and (found in known or not share)
        counts["translations"] += 1
    connection.close()
    return counts


@click.command(help=__doc__)
@click.argument("model", type=click.Path(exists=True, file_okay=False))
@click.argument("sentences", type=click.Path(exists=True, dir_okay=False))
@click.option("--clients", default=16)
@click.option("--seconds", default=120.0)
@click.option("--corrections", default=0.0, help="The share of requests that teach a pair.")
@click.option("--threads", default=1, help="Of the server, and of the Translator.")
def main(
    model: str, sentences: str, clients: int, seconds: float, corrections: float, threads: int
) -> None:
    lines, key = list(dict.fromkeys(filter(str.strip, read_lines(sentences)))), secrets.token_hex()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(XDG_CACHE_HOME=scratch, LDPT_API_KEY=key)
        copy = shutil.copytree(model, Path(scratch, "model"))
        translator = ldpt.Translator(copy, threads=threads)
        expected = dict(zip(lines, translator.translate(lines), strict=True))
        sizes = 1, clients, len(lines)
        peers = {f"{size:,} at a time": _speeds(translator, lines, size) for size in sizes}
        fields = dict(zip(("source", "target"), translator.languages, strict=True), api_key=key)

        command = ["serve", "-f", str(copy), "--port", "0", "--threads", str(threads)]
        server = psutil.Popen([sys.executable, "-m", "ldpt", *command], stderr=subprocess.PIPE)
        with ThreadPoolExecutor(clients + 1) as pool:
            try:
                said = (re.match(rb"Serving .*:(\d+)", line) for line in server.stderr)
                port = int(next(filter(None, said))[1])
                pool.submit(shutil.copyfileobj, server.stderr, sys.stderr.buffer)
                started, cpu, memory = time.perf_counter(), sum(server.cpu_times()[:2]), []
                settings = port, fields, expected, corrections, started + seconds
                running = [pool.submit(_client, *settings, seed) for seed in range(clients)]
                for _ in range(6):
                    time.sleep(seconds / 6)
                    memory.append((info := server.memory_info()).rss - info.shared)
                counts = Counter[str]()
                for client in running:
                    counts.update(client.result())
                wall, cpu = time.perf_counter() - started, sum(server.cpu_times()[:2]) - cpu
            finally:
                server.terminate()
                status = server.wait()
        for size in sizes if corrections else ():
            peers[f"{size:,} at a time, with the corrections"] = _speeds(translator, lines, size)

    print(", ".join(f"{count:,} {name}" for name, count in counts.items()))
    print("Own memory after each sixth, in MB:", *(f"{size / 1e6:.0f}" for size in memory))
    speed, by_cpu = counts["translations"] / wall, counts["translations"] / cpu
    print(f"Server: {speed:.0f} sentences a second, {by_cpu:.0f} a second of CPU; status {status}")
    for name, (peer, peer_by_cpu) in peers.items():
        print(
            f"Translator, {name}: {peer:.0f} and {peer_by_cpu:.0f}; "
            f"the server has {speed / peer:.0%} and {by_cpu / peer_by_cpu:.0%} of that"
        )
    faults = counts.total() - counts["translations"] - counts["corrections"]
    sys.exit(bool(faults or status))


if __name__ == "__main__":
    main()
