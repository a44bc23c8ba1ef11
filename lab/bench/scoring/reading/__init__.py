"""The parts of reading an answer. `lab.bench.scoring.citations` puts them together."""
