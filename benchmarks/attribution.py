"""`adferry attribute --paths` beside two other attribution libraries, as whole processes.

The peers are installed in .tools/attribution-peers. ChannelAttribution needs a C++ compiler.
"""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from random import Random

from benchmarks.common import ADFERRY, Figure, process

TOOLS = Path(__file__).resolve().parent.parent / ".tools"
PEERS = TOOLS / "attribution-peers"
REQUIREMENTS = ("ChannelAttribution==2.2.5", "marketing_attribution_models==2.1.1", "matplotlib")

_READ = "import sys, pandas; table = pandas.read_csv(sys.argv[1])\n"
_COLUMNS = "table, 'path', 'total_conversions', var_value='total_conversion_value', flg_pro=False"
HEURISTICS = f"{_READ}from ChannelAttribution import heuristic_models; print(heuristic_models({_COLUMNS}))"
SIMULATED = (
    f"{_READ}from ChannelAttribution import markov_model; print(markov_model({_COLUMNS}, var_null='total_null'))"
)
DP6 = """import os; os.environ["MPLBACKEND"] = "Agg"
import sys, polars, mam
table = polars.read_csv(sys.argv[1], schema_overrides={"total_conversion_value": polars.Float64})
table = table.with_columns(converted=polars.col("total_conversions") > 0, count=1)
model = mam.MAM(table, "grouped_journey", "path", "converted", occurrences_colname="count",
                conversion_value_colname="total_conversion_value")
"""
DP6_HEURISTICS = (
    f"{DP6}for name in 'first_click', 'last_click', 'linear': print(getattr(model, 'run_' + name)().to_polars())"
)
DP6_MARKOV = f"{DP6}print(model.run_markov().to_polars())"


def write_paths(count: int, channels: int) -> Path:
    """One journey a row: four touches on average, a few channels far busier than the rest, and 30% converting."""
    file, random = TOOLS / f"paths-{count}-{channels}.csv", Random(channels)
    if not file.exists():
        names = [f"channel_{number}" for number in range(channels)]
        pool = random.choices(names, [1 / rank for rank in range(1, channels + 1)], k=100_000)
        with (draft := file.with_suffix(".part")).open("w") as out:
            out.write("path,total_conversions,total_null,total_conversion_value\n")
            for _ in range(count):
                path = " > ".join(random.choices(pool, k=1 + int(random.expovariate(1 / 3.5))))
                out.write(f"{path},1,0,{random.uniform(5, 200):.2f}\n" if random.random() < 0.3 else f"{path},0,1,0\n")
        draft.rename(file)
    return file


def install_peers() -> Path:
    if not (PEERS / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", PEERS], check=True)
        subprocess.run([PEERS / "bin" / "pip", "install", "--quiet", *REQUIREMENTS], check=True)
        (PEERS / "installed").touch()
    return PEERS / "bin" / "python"


def _shown(seconds: float, memory: float) -> str:
    return f"{seconds:.2f} s, {1000 * memory:,.0f} MB"


def attribution() -> Iterator[Figure]:
    python = install_peers()
    for channels in (20, 200):
        file = write_paths(1_000_000, channels)
        for models, peers in {
            "first,last,linear": {"ChannelAttribution": HEURISTICS, "DP6": DP6_HEURISTICS},
            "markov": {"ChannelAttribution": SIMULATED, "DP6": DP6_MARKOV},
        }.items():
            commands = {"adferry": (ADFERRY, "attribute", "--model", models, "--format", "json", "--paths")}
            commands |= {name: (python, "-c", code) for name, code in peers.items()}
            # In turns, so that a change in the machine's load falls on all of them.
            runs = [{name: process(*command, file) for name, command in commands.items()} for _ in range(5)]
            middle = {name: sorted(run[name] for run in runs)[2] for name in commands}
            ours = middle.pop("adferry")
            for name, theirs in middle.items():
                work, ratio = f"{models}, {channels} channels, beside {name}", f"{theirs[0] / ours[0]:.1f}x faster"
                yield Figure(work, _shown(*ours), _shown(*theirs), ratio)
