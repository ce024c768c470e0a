.PHONY: bench
bench: ## Time dropload beside its peers and print the ratios; BENCH_FLAGS=--help for the options
	@packaging/install-packages build bench
	@$(PARALLEL) -s $(BUILD)/dropload
	$(PYTHON) -B bench/run.py --program $(BUILD)/dropload --data $(BUILD)/bench-data $(BENCH_FLAGS)
