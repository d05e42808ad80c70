/* A real server of the version under test, on a free loopback port and on the Unix socket NAME.sock. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct server {
    const char *name;
    char *address; /* 127.0.0.1:PORT */
    int port;
    pid_t pid; /* 0 while stopped */
};

/* Reserves a port, which stays this server's through stops and starts. */
struct server server_reserve(const char *name);

/* Reserves consecutive ports, and returns the first. */
int ports_reserve(int count);

/* Gives the test a network and mounts of its own, if it has the right to. */
bool namespaces_enter(void);

/* Returns once it accepts connections. `arguments` are more of redis-server's, such as "--databases 4". */
void server_start(struct server *server, const char *arguments);

/* As in a crash: its data is gone. */
void server_stop(struct server *server);

bool ipv6_is_available(void);
