#include "audit/journal.h"

#include <fcntl.h>
#include <hiredis/sds.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"

#define FORMAT_NAME "ttlguard-journal "
#define HEADING FORMAT_NAME "1"

FILE *journal_create(const char *path)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    FILE *journal = fd < 0 ? NULL : fdopen(fd, "w");
    if (journal && (fputs(HEADING "\n", journal) < 0 || !journal_commit(journal))) {
        fclose(journal);
        return NULL;
    }
    return journal;
}

void journal_add(FILE *journal, const struct journal_entry *entry)
{
    struct buffer names = {0};
    text_append_quoted(&names, entry->key);
    if (entry->field.data) {
        buffer_append(&names, SLICE(" "));
        text_append_quoted(&names, entry->field);
    }
    fprintf(journal, "%d %" PRId64 " %" PRId64 " %s\n", entry->db, entry->deadline_ms, entry->previous_ms,
            buffer_text(&names));
    buffer_release(&names);
}

bool journal_commit(FILE *journal)
{
    return !fflush(journal) && !ferror(journal) && !fdatasync(fileno(journal));
}

static struct slice word_at(sds *words, int index)
{
    return (struct slice){words[index], sdslen(words[index])};
}

static bool parse_entry(sds *words, int count, struct journal_entry *entry)
{
    int64_t db = 0;
    if (!words || count < 4 || count > 5 || !slice_to_integer(word_at(words, 0), &db) || db < 0 ||
        db > INT_MAX)
        return false;
    *entry = (struct journal_entry){.db = (int)db, .key = word_at(words, 3)};
    if (count == 5)
        entry->field = word_at(words, 4);
    return slice_to_integer(word_at(words, 1), &entry->deadline_ms) && entry->deadline_ms > 0 &&
           slice_to_integer(word_at(words, 2), &entry->previous_ms) &&
           (!entry->previous_ms || entry->previous_ms >= entry->deadline_ms);
}

static const char *check_heading(char *line)
{
    line[strcspn(line, "\r\n")] = '\0';
    if (strncmp(line, FORMAT_NAME, strlen(FORMAT_NAME)) != 0)
        return "this is not a journal of `ttlguard fix`";
    return strcmp(line, HEADING)
               ? "this journal is from a later version of ttlguard; undo it with that version"
               : NULL;
}

bool journal_read(FILE *journal, bool (*visit)(void *context, const struct journal_entry *entry),
                  void *context, struct buffer *problem)
{
    char heading[64] = "";
    const char *fault = check_heading(fgets(heading, sizeof heading, journal) ? heading : (char[]){""});
    char *line = NULL;
    size_t number = 1;
    size_t capacity = 0;
    bool goes_on = true;
    for (ssize_t length; !fault && goes_on && (length = getline(&line, &capacity, journal)) > 0 &&
                         line[length - 1] == '\n';) {
        number++;
        int count = 0;
        sds *words = sdssplitargs(line, &count);
        struct journal_entry entry;
        if (!parse_entry(words, count, &entry))
            fault = "expected a database, two deadlines, a key and perhaps a field; mend or delete this line";
        else if (visit)
            goes_on = visit(context, &entry);
        sdsfreesplitres(words, count);
    }
    free(line);
    if (ferror(journal))
        fault = "it cannot be read";
    if (fault)
        buffer_printf(problem, "line %zu: %s", number, fault);
    return !fault;
}
