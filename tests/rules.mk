# Tests and linters.

PYTHON := /usr/bin/python3
PYTEST = DROPLOAD=$(abspath $(BUILD)/dropload) $(PYTHON) -m pytest -q -n auto tests/behaviour $(PYTEST_FLAGS)
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
C_FILES := $(SOURCES) $(wildcard common/*.h stage/*.h loader/*.h loader/*/*.h watcher/*.h cli/*.h tests/*/*.[ch] tests/*/*/*.[ch])
PARALLEL = $(MAKE) --no-print-directory -j$(shell nproc)

$(BUILD)/libdropload.a: $(LIBRARY_OBJECTS)
	rm -f $@ && gcc-ar rcs $@ $^

$(BUILD)/tests/unit/%: tests/unit/%.c $(BUILD)/libdropload.a
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP $(LINK_FLAGS) $< $(BUILD)/libdropload.a $(LIBRARIES) -lcmocka -o $@

.PHONY: test test-unit test-behaviour test-sanitized lint format
test: ## Install what is missing, then run the linters and every quick test
	@packaging/install-packages build test
	$(PARALLEL) -s $(BUILD)/dropload
	$(PARALLEL) -s lint
	$(PARALLEL) -s test-unit test-behaviour
	$(PARALLEL) -s test-sanitized
	$(PARALLEL) -s test-faults

test-unit: $(UNIT_TESTS) ## Run the unit and property tests
	@for test in $^; do $$test || exit; done

test-behaviour: $(BUILD)/dropload ## Run the behaviour suite on SQLite, the test server and any DROPLOAD_TEST_URL
	$(PYTEST)

test-sanitized: ## Run both of those under ASan and UBSan
	G_SLICE=always-malloc DROPLOAD_SANITIZED=1 $(MAKE) BUILD=$(BUILD)/sanitized CFLAGS='$(SANITIZE)' test-unit test-behaviour

lint: ## Run clang-format, clang-tidy, flake8 and mypy
	clang-format --dry-run -Werror $(C_FILES)
	printf '%s\n' $(filter %.c,$(C_FILES)) | xargs -P $(shell nproc) -I {} clang-tidy --quiet {} -- $(SOURCE_FLAGS) 2>&1 \
		| { ! grep -v 'warnings\? generated'; }
	$(PYTHON) -m flake8
	$(PYTHON) -m mypy --strict --cache-dir $(BUILD)/mypy bench

format: ## Lay out the C files
	clang-format -i $(C_FILES)
