/* What a server said about commands that the table lacks: those of modules and of newer versions.
 * Any thread may use it. */
#pragma once

#include "command/command.h"
#include "control/session.h"

enum {
    MAX_KEY_GROUPS = 6
};

/* Rows like the table's, one for each group of keys that the command may write. */
struct learned_command {
    struct command groups[MAX_KEY_GROUPS];
    size_t group_count;
    bool is_guess; /* the server could not be asked, so its first argument is taken for a key */
};

struct catalog *catalog_new(void);
void catalog_free(struct catalog *catalog);

/* Returns false after appending to `name` what to pass to catalog_learn(). */
bool catalog_find(struct catalog *catalog, const struct slice *arguments, size_t count,
                  struct learned_command *learned, struct buffer *name);

/* Asks the server. The name is found from then on, for a while at least, even if the session is closed. */
void catalog_learn(struct catalog *catalog, struct session *session, const char *name);

/* For when the server may have changed. */
void catalog_forget(struct catalog *catalog);
