#include "command/intent.h"

#include <limits.h>

struct reading {
    struct intent *intent;
    const struct command *command;
    const struct slice *arguments;
    size_t count;
};

/* The items that follow a count, as in "2 key key". Empty if the count is not honest. */
static struct span counted_span(const struct reading *reading, size_t count_at, size_t first, size_t step)
{
    int64_t items = 0;
    if (count_at >= reading->count || first > reading->count ||
        !slice_to_integer(reading->arguments[count_at], &items) || items < 0 ||
        (uint64_t)items > (reading->count - first) / step)
        return (struct span){0};
    return (struct span){first, first + (size_t)items * step, step};
}

static struct span span_of(const struct reading *reading, struct positions positions)
{
    size_t first = (size_t)positions.first;
    if (positions.count_at)
        return counted_span(reading, (size_t)positions.count_at, first, (size_t)positions.step);
    int64_t count = (int64_t)reading->count;
    int64_t end = 1 + (positions.last < 0 ? count + positions.last : positions.last);
    if (!first || end > count || end < 0)
        return (struct span){0};
    return (struct span){first, (size_t)end, (size_t)positions.step};
}

static bool read_time(struct reading *reading, unsigned form, size_t at)
{
    struct stated_expiry *expiry = &reading->intent->expiry;
    *expiry = (struct stated_expiry){.form = form, .value_at = at};
    return at < reading->count && slice_to_integer(reading->arguments[at], &expiry->ms) &&
           !__builtin_mul_overflow(expiry->ms, form & OPTIONS_IN_SECONDS ? 1000 : 1, &expiry->ms);
}

static bool read_db(struct reading *reading, size_t at)
{
    int64_t db = 0;
    if (at >= reading->count || !slice_to_integer(reading->arguments[at], &db) || db < 0 || db > INT_MAX)
        return false;
    reading->intent->target_db = (int)db;
    return true;
}

/* The end of the list if it is not there. */
static const struct option_word *find_word(const struct option_word *words, struct slice argument)
{
    while (words->word && !slice_is_word(argument, words->word))
        words++;
    return words;
}

/* Returns the index after the option at `at` and its values, or zero if it is malformed. */
static size_t read_option(struct reading *reading, size_t at)
{
    struct intent *intent = reading->intent;
    const struct option_word *word = find_word(reading->command->options, reading->arguments[at]);
    if (!word->word || at + word->values >= reading->count)
        return 0;

    intent->options |= word->option;
    if (word->option & OPTIONS_TIME) {
        intent->expiry = (struct stated_expiry){.form = word->option, .value_at = at + 1};
    } else if (word->option & (OPTION_NX | OPTION_LT | OPTION_ENX)) {
        intent->condition_at = at;
    } else if (word->option == OPTION_STORE) {
        intent->effect = EFFECT_REPLACES;
        intent->keys = (struct span){at + 1, at + 2, 1};
    } else if (word->option == OPTION_DB && !read_db(reading, at + 1)) {
        return 0;
    } else if (word->option == OPTION_FIELDS) {
        intent->fields = counted_span(reading, at + 1, at + 2, (size_t)reading->command->fields.step);
        return intent->fields.end;
    }
    return at + 1 + word->values;
}

static bool read_options(struct reading *reading)
{
    struct intent *intent = reading->intent;
    size_t at = reading->command->options_at ? reading->command->options_at : intent->keys.end;
    while (at && at < reading->count)
        at = read_option(reading, at);
    return at == reading->count && __builtin_popcount(intent->options & OPTIONS_EXPIRY) <= 1 &&
           (!intent->expiry.form || read_time(reading, intent->expiry.form, intent->expiry.value_at));
}

static bool read_time_argument(struct reading *reading)
{
    struct intent *intent = reading->intent;
    unsigned form = intent->options & OPTION_ABSTTL ? OPTION_PXAT : reading->command->time_argument;
    if (!read_time(reading, form, 2))
        return false;
    if (reading->command->carrier == CARRIER_ARGUMENT && !intent->expiry.ms)
        intent->expiry.form = 0;
    return true;
}

static enum effect effect_with_options(enum effect effect, const struct intent *intent)
{
    if (intent->expiry.form)
        return EFFECT_EXPIRES;
    if (intent->options & OPTION_KEEPTTL)
        return EFFECT_CREATES;
    if (intent->options & OPTION_PERSIST)
        return effect == EFFECT_READS ? EFFECT_PERSISTS : EFFECT_REPLACES;
    return effect;
}

static bool lacks_a_value(struct span pairs, size_t count)
{
    return pairs.step == 2 && pairs.end == count && (count - pairs.first) % 2;
}

void intent_read(struct intent *intent, const struct command *command, const struct slice *arguments,
                 size_t count)
{
    struct reading reading = {intent, command, arguments, count};
    *intent = (struct intent){
        .effect = command->effect,
        .keys = span_of(&reading, command->keys),
        .field_effect = command->field_effect,
        .target_db = -1,
    };
    if (command->field_effect)
        intent->fields = span_of(&reading, command->fields);

    intent->is_doubtful = (command->arity && count != command->arity) || lacks_a_value(intent->keys, count) ||
                          lacks_a_value(intent->fields, count) ||
                          (command->options && !read_options(&reading)) ||
                          (command->time_argument && !read_time_argument(&reading)) ||
                          (command->db_at && !read_db(&reading, command->db_at));
    if (intent->is_doubtful) {
        intent->expiry.form = 0;
        intent->options = 0;
    } else if (command->field_effect) {
        intent->field_effect = effect_with_options(intent->field_effect, intent);
    } else {
        intent->effect = effect_with_options(intent->effect, intent);
    }
}

struct span intent_members(const struct command *command, const struct slice *arguments, size_t count)
{
    struct span members =
        span_of(&(struct reading){.arguments = arguments, .count = count}, command->members);
    for (size_t at = 2;
         command->member_flags && at < count && find_word(command->member_flags, arguments[at])->word; at++)
        members.first++;
    return members;
}
