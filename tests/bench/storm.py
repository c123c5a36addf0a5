"""Checks a DRN file in Storm's sound mode, and prints the value and the CPU times as JSON.

It is a program of its own, so that it can be measured and given a limit.
"""

import importlib
import json
import math
import resource
import sys
import time


def main(path: str, formula: str, limit_s: int) -> None:
    # It has no type stubs, and only this benchmark needs it.
    stormpy = importlib.import_module("stormpy")
    chain = stormpy.build_model_from_drn(path)
    environment = stormpy.environments.sound()
    (query,) = stormpy.parse_properties(formula)

    load_s = time.process_time()
    print(json.dumps({"load_s": load_s}), flush=True)
    resource.setrlimit(resource.RLIMIT_CPU, (math.ceil(load_s) + limit_s,) * 2)
    result = stormpy.model_checking(chain, query, only_initial_states=True, environment=environment)
    solve_s = time.process_time() - load_s
    print(json.dumps({"solve_s": solve_s, "value": result.get_value(chain.initial_states[0])}))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
