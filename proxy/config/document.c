/* Works from libyaml's events, since its own loader has no bound on depth or size. */
#include "config/document.h"

#include <errno.h>
#include <search.h>
#include <sys/param.h>
#include <yaml.h>

#include "base/memory.h"
#include "config/file.h"

enum {
    MAX_MIB = 16,
    MAX_BYTES = MAX_MIB << 20,
    MAX_VALUES = 1000000,
    MAX_DEPTH = 32,
};

/* A node, and how large it is with its aliases expanded. */
struct subtree {
    struct node *node;
    char *anchor;
    size_t values, bytes, depth;
};

struct builder {
    struct loader *loader;
    struct place place;                 /* of the current event */
    struct subtree open[MAX_DEPTH + 1]; /* the unfinished collections; the first lists the documents */
    size_t depth;
    void *anchors; /* a search tree of subtrees */
};

static int compare_anchors(const void *a, const void *b)
{
    return strcmp(((const struct subtree *)a)->anchor, ((const struct subtree *)b)->anchor);
}

static void free_anchor(void *subtree)
{
    free(((struct subtree *)subtree)->anchor);
    free(subtree);
}

/* Only finished nodes get their name, so none can contain itself. */
static void remember_anchor(struct builder *builder, struct subtree subtree)
{
    struct subtree *copy = allocate(1, sizeof *copy);
    *copy = subtree;
    struct subtree **slot = (struct subtree **)must(tsearch(copy, &builder->anchors, compare_anchors));
    if (*slot != copy)
        free_anchor(*slot);
    *slot = copy;
}

static bool check_depth(struct builder *builder, size_t more)
{
    return builder->depth + more <= MAX_DEPTH ||
           refuse(builder->loader, builder->place, "nested more than %d levels deep", MAX_DEPTH);
}

static bool attach(struct builder *builder, const struct subtree *child)
{
    struct subtree *parent = &builder->open[builder->depth];
    node_append(parent->node, child->node);
    parent->values += child->values;
    parent->bytes += child->bytes;
    parent->depth = MAX(parent->depth, child->depth + 1);
    if (parent->values > MAX_VALUES || parent->bytes > MAX_BYTES)
        return refuse(builder->loader, builder->place, "more than %d values or %d MiB, with aliases expanded",
                      MAX_VALUES, MAX_MIB);
    return check_depth(builder, child->depth);
}

static struct subtree begin(struct builder *builder, enum node_kind kind, struct slice text,
                            const yaml_char_t *anchor)
{
    return (struct subtree){.node = node_new(builder->loader, kind, builder->place, text),
                            .anchor = anchor ? format_text("%s", (const char *)anchor) : NULL,
                            .values = 1,
                            .bytes = text.length};
}

static bool finish(struct builder *builder, struct subtree subtree)
{
    if (subtree.anchor)
        remember_anchor(builder, subtree);
    return attach(builder, &subtree);
}

static bool open_collection(struct builder *builder, enum node_kind kind, const yaml_char_t *anchor)
{
    if (!check_depth(builder, 1))
        return false;
    builder->open[++builder->depth] = begin(builder, kind, SLICE(""), anchor);
    return true;
}

/* The message leaves the name out: it may be an unquoted password. */
static bool add_alias(struct builder *builder, const yaml_char_t *anchor)
{
    struct subtree wanted = {.anchor = (char *)anchor};
    struct subtree **found = (struct subtree **)tfind(&wanted, &builder->anchors, compare_anchors);
    return found ? attach(builder, *found)
                 : refuse(builder->loader, builder->place, "this alias has no anchor before it" QUOTING_HINT);
}

/* Decodes in place. */
static bool decode_base64(char *text, size_t *length)
{
    static const char ALPHABET[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    size_t decoded = 0;
    unsigned bits = 0;
    unsigned bit_count = 0;
    for (size_t i = 0; i < *length; i++) {
        const char *digit = memchr(ALPHABET, text[i], sizeof ALPHABET - 1);
        if (!digit && text[i] != '=' && text[i] != ' ' && text[i] != '\n')
            return false;
        if (!digit)
            continue;
        bits = bits << 6 | (unsigned)(digit - ALPHABET);
        bit_count += 6;
        if (bit_count >= 8) {
            bit_count -= 8;
            text[decoded++] = (char)(bits >> bit_count);
        }
    }
    *length = decoded;
    return bit_count < 6;
}

static bool add_scalar(struct builder *builder, const yaml_event_t *event)
{
    const char *tag = (const char *)event->data.scalar.tag;
    char *bytes = (char *)event->data.scalar.value;
    struct slice text = {bytes, event->data.scalar.length};
    if (tag && !strcmp(tag, "tag:yaml.org,2002:binary")) {
        if (!decode_base64(bytes, &text.length))
            return refuse(builder->loader, builder->place, "!!binary needs base64");
    } else if (tag && strcmp(tag, YAML_STR_TAG) != 0 && strcmp(tag, YAML_INT_TAG) != 0) {
        return refuse(builder->loader, builder->place, "unknown YAML tag" QUOTING_HINT);
    }
    bool is_null = !tag && event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
                   (!text.length || slice_is_word(text, "~") || slice_is_word(text, "null"));
    return finish(builder,
                  begin(builder, is_null ? NODE_NULL : NODE_SCALAR, text, event->data.scalar.anchor));
}

static bool add_event(struct builder *builder, const yaml_event_t *event)
{
    builder->place.line = event->start_mark.line + 1;
    switch (event->type) {
    case YAML_DOCUMENT_START_EVENT:
        return !builder->open[0].node->item_count ||
               refuse(builder->loader, builder->place, "a second YAML document starts here; remove the ---");
    case YAML_SCALAR_EVENT:
        return add_scalar(builder, event);
    case YAML_ALIAS_EVENT:
        return add_alias(builder, event->data.alias.anchor);
    case YAML_SEQUENCE_START_EVENT:
        return open_collection(builder, NODE_LIST, event->data.sequence_start.anchor);
    case YAML_MAPPING_START_EVENT:
        return open_collection(builder, NODE_MAPPING, event->data.mapping_start.anchor);
    case YAML_SEQUENCE_END_EVENT:
    case YAML_MAPPING_END_EVENT:
        return finish(builder, builder->open[builder->depth--]);
    default:
        return true;
    }
}

/* What the line may have got wrong, going by the characters on it. The line itself may hold a secret. */
static const char *hint_for_line(struct slice source, size_t wanted)
{
    const char *hint = "";
    size_t line = 1;
    bool in_quotes = false;
    for (size_t i = 0; i < source.length && line <= wanted; i++) {
        char character = source.data[i];
        line += character == '\n';
        /* A key with no space after it spoils the next line, not its own. */
        if (line + 1 >= wanted && line <= wanted &&
            slice_starts_with(slice_from(source, i), SLICE("\xc2\xa0")))
            return "; this line or the one before holds a no-break space, so retype its spaces";
        if (line != wanted || !character)
            continue;
        if (slice_starts_with(slice_from(source, i), SLICE("```")))
            return "; remove the Markdown fence";
        if (character == '\t')
            return "; indent with spaces, not tabs";
        in_quotes ^= character == '\'' || character == '"';
        if (!in_quotes && strchr("*{[!&", character))
            hint = QUOTING_HINT;
    }
    return hint;
}

static bool refuse_syntax(struct builder *builder, const yaml_parser_t *parser, struct slice source)
{
    struct place place = {builder->place.origin, parser->problem_mark.line + 1};
    const char *cause = parser->problem ? parser->problem : "out of memory";
    if (parser->error == YAML_READER_ERROR) {
        place.line = 1;
        for (size_t i = 0; i < MIN(parser->problem_offset, source.length); i++)
            place.line += source.data[i] == '\n';
        return refuse(builder->loader, place, "%s; save the file as UTF-8 text", cause);
    }
    const char *hint = hint_for_line(source, place.line);
    if (!parser->context)
        return refuse(builder->loader, place, "invalid YAML: %s%s", cause, hint);
    return refuse(builder->loader, place, "invalid YAML: %s %s that starts on line %zu%s", cause,
                  parser->context, parser->context_mark.line + 1, hint);
}

static bool add_events(struct builder *builder, struct slice source)
{
    yaml_parser_t parser;
    must(yaml_parser_initialize(&parser) ? &parser : NULL);
    yaml_parser_set_input_string(&parser, (const unsigned char *)source.data, source.length);
    bool ok = true;
    for (bool ended = false; ok && !ended;) {
        yaml_event_t event;
        ok = yaml_parser_parse(&parser, &event) ? add_event(builder, &event)
                                                : refuse_syntax(builder, &parser, source);
        ended = event.type == YAML_STREAM_END_EVENT;
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
    return ok;
}

static bool add_file(struct builder *builder)
{
    struct buffer source = {0};
    int error = file_read(builder->place.origin, MAX_BYTES, &source);
    if (error == EFBIG)
        refuse(builder->loader, builder->place, "the file is larger than %d MiB", MAX_MIB);
    else if (error)
        refuse(builder->loader, builder->place, "cannot read the file: %s", strerror(error));
    bool ok = !error && add_events(builder, buffer_slice(&source));
    buffer_release(&source);
    return ok;
}

const struct node *document_load(struct loader *loader, const char *path)
{
    struct builder builder = {.loader = loader, .place = {.origin = path}};
    struct node *documents = node_new(loader, NODE_LIST, builder.place, SLICE(""));
    builder.open[0].node = documents;
    bool ok = add_file(&builder);
    for (size_t i = 1; i <= builder.depth; i++)
        free(builder.open[i].anchor);
    tdestroy(builder.anchors, free_anchor);
    if (!ok)
        return NULL;
    if (documents->item_count && documents->items[0]->kind != NODE_NULL)
        return documents->items[0];
    refuse(loader, (struct place){path, 1}, "the file is empty; to run with no rules, write rules: []");
    return NULL;
}
