"""./dev bench. A benchmark is a module in benchmarks/ with a docstring and run(bench): see harness.Bench."""
