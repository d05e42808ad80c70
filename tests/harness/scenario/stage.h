/* What a scenario's steps act on. Servers, the proxy and connections start when a step first needs them. */
#pragma once

#include "harness/connection.h"
#include "harness/proxy.h"

struct client {
    struct client *next;
    char *name;
    struct connection *connection;
    struct connection *twin; /* of a `both` client: direct, to a second server */
};

enum {
    MAX_NODES = 9,
    PORT_RANGE = 10
};

struct stage {
    struct server nodes[MAX_NODES];
    int first_port; /* of <ports> */
    struct server server, twin;
    char *server_arguments;
    bool server_is_held; /* stopped on purpose */
    struct proxy proxy;
    pid_t background;
    struct client *clients;
    struct buffer config;
    bool config_is_written; /* so that the next line of configuration starts a new file */
    struct buffer output;   /* of the last program or HTTP request */
    struct buffer mismatch; /* why the last step did not hold */
    long counter;           /* <i> */
    int checks;
};

struct server *stage_server(struct stage *stage);
void stage_stop_server(struct stage *stage); /* and forget the direct connections to it */
struct proxy *stage_proxy(struct stage *stage);
void stage_start_proxy(struct stage *stage, const char *arguments);
void stage_write_config(struct stage *stage);

/* One of the further servers, n1 to n9, which may not have started. */
struct server *stage_node(struct stage *stage, const char *name);

/* Opens a connection by that name to any address. */
struct client *stage_connect(struct stage *stage, const char *name, const char *address);

struct client *stage_client(struct stage *stage, const char *name);
void stage_close_client(struct stage *stage, struct client *client);

/* `text` with <i>, <server> and the like filled in; to be freed. */
char *stage_substitute(struct stage *stage, const char *text);

/* Whether the reply fits the pattern; if not, `mismatch` says how. */
bool stage_check(struct stage *stage, const struct reply *reply, const char *pattern);

/* Fails if a client has a reply that no step read, or if the proxy doesn't stop cleanly. */
void stage_finish(struct stage *stage);
