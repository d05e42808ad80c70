#include "config/reader.h"

#include <ctype.h>
#include <limits.h>

#include "base/memory.h"
#include "config/duration.h"
#include "config/file.h"
#include "config/spelling.h"

size_t list_length(const struct node *node)
{
    return node->kind == NODE_LIST ? node->item_count : node->kind != NODE_NULL;
}

const struct node *list_item(const struct node *node, size_t index)
{
    return node->kind == NODE_LIST ? node->items[index] : node;
}

bool read_items(struct loader *loader, const struct node *node, reader *read, void *array, size_t item_size)
{
    for (size_t i = 0; i < list_length(node); i++)
        if (!read(loader, list_item(node, i), (char *)array + i * item_size))
            return false;
    return true;
}

/* Ends a message that refuse() began. */
static bool name_the_keys(struct loader *loader, const struct key *keys)
{
    for (const struct key *key = keys; key->name; key++)
        buffer_printf(loader->problem, "%s%s", key == keys ? "; the keys here are " : ", ", key->name);
    return false;
}

static bool refuse_unknown_key(struct loader *loader, const struct node *name, const struct node *value,
                               const struct key *keys)
{
    struct spelling spelling = {.typed = spelling_leading_name(name->text)};
    struct slice shown = spelling.typed;
    for (const struct key *key = keys; key->name; key++)
        spelling_consider(&spelling, key->name);

    if (spelling.best && !spelling.distance && name->text.data[shown.length] == ':')
        return refuse(loader, name->place, "put a space after '%s:'", spelling.best);
    const char *cut = shown.length < name->text.length ? "..." : "";
    if (spelling.best)
        return refuse(loader, name->place, "unknown key '%.*s%s'; did you mean '%s'?", (int)shown.length,
                      shown.data, cut, spelling.best);
    /* In {password: a,b} the end of the secret is a key without a value. */
    if (value->kind == NODE_NULL || !shown.length)
        refuse(loader, name->place, "unknown key");
    else
        refuse(loader, name->place, "unknown key '%.*s%s'", (int)shown.length, shown.data, cut);
    return name_the_keys(loader, keys);
}

static const struct key *find_key(const struct key *keys, struct slice name)
{
    for (const struct key *key = keys; key->name; key++)
        if (slice_equals(name, slice_of(key->name)))
            return key;
    return NULL;
}

static bool is_merge(const struct node *name)
{
    return slice_equals(name->text, SLICE("<<"));
}

/* Stops at the first mistake, so it compares no more names than the table has. */
static bool check_names(struct loader *loader, const struct node *mapping, const struct key *keys)
{
    if (mapping->kind != NODE_MAPPING) {
        refuse(loader, mapping->place, "expected 'key: value' pairs");
        return name_the_keys(loader, keys);
    }
    for (size_t i = 0; i < mapping->item_count; i += 2) {
        const struct node *name = mapping->items[i];
        if (name->kind != NODE_SCALAR)
            return refuse(loader, name->place, "expected a key's name" QUOTING_HINT);
        if (!is_merge(name) && !find_key(keys, name->text))
            return refuse_unknown_key(loader, name, mapping->items[i + 1], keys);
        for (size_t earlier = 0; earlier < i; earlier += 2)
            if (slice_equals(name->text, mapping->items[earlier]->text))
                return refuse(loader, name->place, "'%s' is already set on line %zu", name->text.data,
                              mapping->items[earlier]->place.line);
    }
    return true;
}

/* Fills the gaps in `values`, one for each key: from the mapping itself, then from those it merges. */
static bool collect(struct loader *loader, const struct node *mapping, const struct key *keys,
                    const struct node **values)
{
    if (!check_names(loader, mapping, keys))
        return false;
    const struct node *merged = NULL;
    for (size_t i = 0; i < mapping->item_count; i += 2) {
        const struct key *key = find_key(keys, mapping->items[i]->text);
        if (!key)
            merged = mapping->items[i + 1];
        else if (!values[key - keys])
            values[key - keys] = mapping->items[i + 1];
    }
    for (size_t i = 0; merged && i < list_length(merged); i++)
        if (!collect(loader, list_item(merged, i), keys, values))
            return false;
    return true;
}

static bool read_key(struct loader *loader, const struct key *key, const struct node *value,
                     struct place place, void *target)
{
    if (!value && key->fallback)
        value = node_new(loader, NODE_SCALAR, place, slice_of(key->fallback));
    if (!value)
        return !key->required || refuse(loader, place, "'%s' is missing", key->name);
    const char *outer_key = loader->key;
    loader->key = key->name;
    bool ok = key->read(loader, value, (char *)target + key->offset);
    loader->key = outer_key;
    return ok;
}

bool read_mapping(struct loader *loader, const struct node *node, const struct key *keys, void *target)
{
    size_t count = 0;
    while (keys[count].name)
        count++;
    const struct node **values = (const struct node **)allocate(count, sizeof(void *));
    bool ok = collect(loader, node, keys, values);
    for (size_t i = 0; ok && i < count; i++)
        ok = read_key(loader, &keys[i], values[i], node->place, target);
    free((void *)values);
    return ok;
}

bool read_short_or_long(struct loader *loader, const struct node *node, const struct key *keys, void *target)
{
    if (node->kind == NODE_MAPPING)
        return read_mapping(loader, node, keys, target);
    if (!keys->read(loader, node, (char *)target + keys->offset))
        return false;
    const struct node absent = {.kind = NODE_MAPPING, .place = node->place};
    return read_mapping(loader, &absent, keys + 1, target);
}

bool expect_items(struct loader *loader, const struct node *node)
{
    return list_length(node) || refuse(loader, node->place, "needs at least one value");
}

static bool expect_scalar(struct loader *loader, const struct node *node)
{
    if (node->kind == NODE_NULL)
        return refuse(loader, node->place, "needs a value");
    return node->kind == NODE_SCALAR ||
           refuse(loader, node->place, "expected a single value, not a %s" QUOTING_HINT,
                  node->kind == NODE_LIST ? "list" : "mapping");
}

bool expect_text(struct loader *loader, const struct node *node)
{
    return expect_scalar(loader, node) && (strlen(node->text.data) == node->text.length ||
                                           refuse(loader, node->place, "cannot hold a NUL byte"));
}

bool read_bytes(struct loader *loader, const struct node *node, void *target)
{
    if (!expect_scalar(loader, node))
        return false;
    *(struct slice *)target =
        (struct slice){copy_bytes(node->text.data, node->text.length), node->text.length};
    return true;
}

/* `name` points past "${". Returns what follows the "}", or NULL after refuse(). */
static const char *append_variable(struct loader *loader, struct place place, const char *name,
                                   struct buffer *out)
{
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || name[length] == '_')
        length++;
    if (!length || name[length] != '}') {
        refuse(loader, place, "write an environment variable as ${NAME}, and a literal ${ as $${");
        return NULL;
    }
    char *variable = copy_bytes(name, length);
    const char *value = getenv(variable);
    if (value)
        buffer_append(out, slice_of(value));
    else
        refuse(loader, place, "the environment variable %s is not set", variable);
    free(variable);
    return value ? name + length + 1 : NULL;
}

bool read_expanded(struct loader *loader, const struct node *node, void *target)
{
    if (!expect_text(loader, node))
        return false;
    struct buffer out = {0};
    const char *text = node->text.data;
    while (text && *text) {
        if (!strncmp(text, "$${", 3)) {
            buffer_append(&out, SLICE("${"));
            text += 3;
        } else if (!strncmp(text, "${", 2)) {
            text = append_variable(loader, node->place, text + 2, &out);
        } else {
            buffer_append(&out, (struct slice){text++, 1});
        }
    }
    if (text)
        *(char **)target = format_text("%s", buffer_text(&out));
    buffer_release(&out);
    return text != NULL;
}

bool read_duration(struct loader *loader, const struct node *node, void *target)
{
    if (!expect_text(loader, node))
        return false;
    const char *fault = duration_parse(node->text.data, target);
    return !fault || refuse(loader, node->place, "%s", fault);
}

bool read_choice(struct loader *loader, const struct node *node, const struct choice *choices, int *value)
{
    if (!expect_text(loader, node))
        return false;
    struct spelling spelling = {.typed = spelling_leading_name(node->text)};
    for (const struct choice *choice = choices; choice->word; choice++) {
        if (slice_is_word(node->text, choice->word)) {
            *value = choice->value;
            return true;
        }
        spelling_consider(&spelling, choice->word);
    }
    refuse(loader, node->place, "expected %s", choices->word);
    for (const struct choice *choice = choices + 1; choice->word; choice++)
        buffer_printf(loader->problem, "%s%s", choice[1].word ? ", " : " or ", choice->word);
    if (spelling.best)
        buffer_printf(loader->problem, "; did you mean '%s'?", spelling.best);
    return false;
}

bool read_flag(struct loader *loader, const struct node *node, void *target)
{
    static const struct choice FLAGS[] = {
        {"true", true}, {"false", false}, {"yes", true}, {"no", false}, {"on", true}, {"off", false}, {0}};
    int flag = false;
    bool ok = read_choice(loader, node, FLAGS, &flag);
    *(bool *)target = flag;
    return ok;
}

bool means_off(struct slice word)
{
    return slice_is_word(word, "off") || slice_is_word(word, "false") || slice_is_word(word, "no");
}

bool means_on(struct slice word)
{
    return slice_is_word(word, "on") || slice_is_word(word, "true") || slice_is_word(word, "yes");
}

const struct node *mapping_for_on(struct loader *loader, const struct node *node)
{
    return means_on(node->text) ? node_new(loader, NODE_MAPPING, node->place, SLICE("")) : node;
}

bool read_mapping_or_defaults(struct loader *loader, const struct node *node, const struct key *keys,
                              void *target)
{
    const struct node empty = {.kind = NODE_MAPPING, .place = node->place};
    return read_mapping(loader, node->kind == NODE_NULL ? &empty : mapping_for_on(loader, node), keys,
                        target);
}

bool expect_none_of(struct loader *loader, struct place place, const struct contradiction *contradictions,
                    size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (contradictions[i].holds)
            return refuse(loader, place, "%s", contradictions[i].message);
    return true;
}

bool read_path(struct loader *loader, const struct node *node, void *target)
{
    char *written = NULL;
    if (!read_expanded(loader, node, (void *)&written))
        return false;
    *(char **)target = file_beside(node->place.origin, written);
    free(written);
    return true;
}

bool read_count(struct loader *loader, const struct node *node, void *target)
{
    int64_t *count = target;
    return expect_text(loader, node) &&
           ((slice_to_integer(node->text, count) && *count >= 0 && *count <= INT_MAX) ||
            refuse(loader, node->place, "expected a whole number, in digits alone"));
}

bool read_node(struct loader *loader, const struct node *node, void *target)
{
    (void)loader;
    *(const struct node **)target = node;
    return true;
}
