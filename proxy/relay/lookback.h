/* Within one burst of a pipeline, a write's follow-ups can be taken back while they are the last thing in the
 * output, and sent after the next command instead. The write's reply is then held until they are answered. */
#pragma once

#include "relay/client.h"

/* The previous command of this burst. Zeroed, it has nothing to take back. */
struct lookback {
    const struct command *command;
    uint64_t id;              /* of its first follow-up */
    size_t queued, sent;      /* the length of its follow-ups among the expectations, and in the output */
    struct key_set unsettled; /* as it was before them */
};

/* Whether the previous write's default can go after this command, which would otherwise wait for its reply to
 * learn whose expiry the key has. If so, plan again with the lookback's `unsettled`, and call
 * lookback_postpone_default(). */
bool lookback_offers_default(const struct client *client, const struct command *command,
                             const struct request *request);
void lookback_postpone_default(struct client *client, struct plan *plan);

/* Call before each command is forwarded. If it has the same follow-ups as the one before, drops the earlier
 * ones. */
void lookback_drop_repeats(struct client *client, const struct command *command, const struct plan *plan);
