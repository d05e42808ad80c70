/* Certificates and trust for one side of TLS connections. Any thread may use it. */
#pragma once

#include <openssl/types.h>

#include "base/buffer.h"

/* Each may be NULL. */
struct tls_files {
    char *cert, *key;
    char *ca; /* a server then demands client certificates; a client trusts it in place of the system's */
    char *server_name; /* that a client expects, in place of the host that it connects to */
};

/* Returns NULL after appending the cause to `problem`. */
struct tls *tls_new(const struct tls_files *files, bool is_server, struct buffer *problem);

/* Accepts NULL. */
void tls_free(struct tls *tls);

/* New connections use the certificates of `fresh` from now on. Does nothing if either is NULL. */
void tls_renew(struct tls *tls, const struct tls *fresh);

/* For a connected socket. A client verifies the server's certificate for `host`. */
SSL *tls_begin(struct tls *tls, int fd, const char *host);
