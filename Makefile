# make                  builds build/ttlguard
# make run              starts it in front of a throwaway server, or of UPSTREAM=host:port
# make test             runs the unit tests and the system tests; `make unit` and `make system` run one kind
# make test-sanitized   the same under AddressSanitizer and UndefinedBehaviorSanitizer
# make test-threads     the system tests on four threads, under ThreadSanitizer
# make test-clients     runs real client libraries and applications through it
# make test-long        the differential test and the soak, for about DURATION seconds
# make test-planted     shows that the differential test catches bugs
# make fuzz             runs each of FUZZERS for DURATION seconds
# make install          installs under PREFIX, within DESTDIR; `make deb` builds a Debian package
# make lint             checks format and runs the static analysers
# make bench            compares ttlguard with other proxies; options go in BENCH=...
# All but plain `make` and `make install` install the Debian packages that they lack. See docs/testing.md.

VERSION := 0.1.0
BUILD ?= build
DURATION ?= 600
FUZZERS ?= $(basename $(notdir $(wildcard tests/fuzz/*.c)))
PREFIX ?= /usr/local
UNITDIR ?= $(PREFIX)/lib/systemd/system

LIBRARIES := $(shell scripts/packages.sh libraries build)
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
LANGUAGE := -std=c11 -Wall -Wextra -pthread

CFLAGS ?= -O2 -g -flto=auto
override CPPFLAGS += -Iproxy -D_GNU_SOURCE -DTTLGUARD_VERSION='"$(VERSION)"' \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(LIBRARIES) 2>/dev/null))
override LDLIBS += $(shell pkg-config --libs $(LIBRARIES) 2>/dev/null)

objects = $(patsubst %.c,$(BUILD)/%.o,$(wildcard $(1)))
link = $(CC) $(LANGUAGE) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

# Installs the groups of packages $(1), then builds $(2) in a new make, which sees what was installed.
prepare = scripts/packages.sh install build $(1) && \
	$(MAKE) $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc)) $(addprefix $(BUILD)/,$(2))

MAKEFLAGS += --no-print-directory
SYSTEM_PROGRAMS := ttlguard system-tests test-module.so

.PHONY: all run test unit system test-sanitized test-threads test-clients test-long test-planted fuzz lint bench install deb clean packages-present
all: $(BUILD)/ttlguard

run:
	+@$(call prepare,$(if $(UPSTREAM),,server),ttlguard)
	@scripts/run.sh $(BUILD)/ttlguard '$(UPSTREAM)'

test:
	+@$(call prepare,server test,unit $(SYSTEM_PROGRAMS))
	@scripts/test.sh $(BUILD) 'unit system' $(TESTS)

unit:
	+@$(call prepare,test,unit)
	@scripts/test.sh $(BUILD) unit

system:
	+@$(call prepare,server test,$(SYSTEM_PROGRAMS))
	@scripts/test.sh $(BUILD) system $(TESTS)

test-clients:
	+@$(call prepare,server test apps,$(SYSTEM_PROGRAMS))
	@scripts/test.sh $(BUILD) clients $(TESTS)

test-sanitized:
	@$(MAKE) test BUILD=$(BUILD)/sanitized CFLAGS='$(SANITIZE)'

test-threads:
	@$(MAKE) system BUILD=$(BUILD)/threads CFLAGS='-O1 -g -fsanitize=thread' \
		TESTS="--config 'threads: 4' $(or $(TESTS),@system +shared)"

test-long:
	@$(MAKE) system TESTS='--long $(DURATION) $(or $(TESTS),differential soak)'

test-planted:
	@tests/planted-bugs.sh

fuzz:
	@scripts/packages.sh install build server fuzz
	+@$(MAKE) -j$(shell nproc) BUILD=$(BUILD)/fuzz CC=clang CFLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link' \
		$(addprefix $(BUILD)/fuzz/,$(FUZZERS))
	@scripts/fuzz.sh $(BUILD)/fuzz $(DURATION) $(FUZZERS)

lint:
	@scripts/packages.sh install build test lint
	@$(MAKE) lint-installed

# A step of its own, since a recipe's flags are worked out before its first line installs anything.
.PHONY: lint-installed
lint-installed:
	@scripts/lint.sh $(LANGUAGE) $(CPPFLAGS) -Itests

bench:
	+@$(call prepare,server bench,ttlguard load)
	tests/bench/bench.py $(BUILD)/ttlguard $(BENCH)

install: $(BUILD)/ttlguard
	install -D -t $(DESTDIR)$(PREFIX)/bin $<
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/share/ttlguard/policies policies/*.yaml
	install -m 644 -t $(DESTDIR)$(PREFIX)/share/ttlguard config/ttlguard.yaml config/prometheus-alerts.yaml \
		config/grafana-dashboard.json
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/share/doc/ttlguard docs/*.md LICENSE
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/share/man/man1 docs/ttlguard.1
	install -d $(DESTDIR)$(UNITDIR)
	sed 's|/usr/bin/ttlguard|$(PREFIX)/bin/ttlguard|' config/ttlguard.service >$(DESTDIR)$(UNITDIR)/ttlguard.service

deb:
	+@$(call prepare,deb,ttlguard)
	+@scripts/deb.sh $(BUILD) $(VERSION)

clean:
	rm -rf $(BUILD)

packages-present:
	@scripts/packages.sh check build

$(BUILD)/ttlguard: $(call objects,proxy/*.c proxy/*/*.c)
	$(link)

$(BUILD)/unit: $(call objects,tests/unit/*.c proxy/*/*.c)
	$(link) $(shell pkg-config --libs check)

$(BUILD)/system-tests: $(call objects,tests/harness/*.c tests/harness/scenario/*.c tests/faults/*.c) \
		$(call objects,proxy/base/*.c proxy/command/*.c)
	$(link)

$(BUILD)/load: $(call objects,tests/bench/load.c proxy/base/*.c proxy/resp/*.c proxy/net/*.c proxy/config/file.c)
	$(link)

$(addprefix $(BUILD)/,$(FUZZERS)): $(BUILD)/%: $(BUILD)/tests/fuzz/%.o $(call objects,proxy/*/*.c)
	$(link) -fsanitize=fuzzer

# Without CFLAGS: the server that loads it has no sanitizer.
$(BUILD)/test-module.so: tests/harness/module/module.c
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) -shared -fPIC -o $@ $<

$(BUILD)/tests/%.o: override CPPFLAGS += -Itests
$(BUILD)/%.o: %.c | packages-present
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

-include $(wildcard $(addprefix $(BUILD)/,proxy/*.d proxy/*/*.d tests/*/*.d tests/*/*/*.d))
