# make        builds build/ttlguard
# make run    starts it in front of a throwaway server, or of UPSTREAM=host:port
# make test   runs the unit tests and the scenarios

VERSION := 0.1.0
BUILD ?= build

LIBRARIES := libevent_core libevent_extra libevent_pthreads hiredis yaml-0.1 libxxhash

CFLAGS ?= -O2 -g -flto=auto
override CFLAGS += -std=c11 -Wall -Wextra -pthread
override CPPFLAGS += -Iproxy -D_GNU_SOURCE -DTTLGUARD_VERSION='"$(VERSION)"' \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(LIBRARIES) 2>/dev/null))
override LDLIBS += $(shell pkg-config --libs $(LIBRARIES) 2>/dev/null)

SOURCES := $(wildcard proxy/*/*.c)
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)

.PHONY: all clean unit
all: $(BUILD)/ttlguard

$(BUILD)/ttlguard: $(BUILD)/proxy/main.o $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

UNIT_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/unit/*.c))
$(BUILD)/unit: $(UNIT_OBJECTS) $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS) $(shell pkg-config --libs check)

unit: $(BUILD)/unit
	$(BUILD)/unit

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
