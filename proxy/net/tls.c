#include "net/tls.h"

#include <arpa/inet.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <pthread.h>
#include <signal.h>

#include "base/memory.h"

struct tls {
    pthread_mutex_t lock;
    SSL_CTX *context;
    bool is_server;
    char *server_name;
};

static bool refuse(struct buffer *problem, const char *what, const char *path)
{
    unsigned long error = ERR_get_error();
    const char *reason =
        ERR_SYSTEM_ERROR(error) ? strerror(ERR_GET_REASON(error)) : ERR_reason_error_string(error);
    buffer_printf(problem, "cannot use %s as the %s: %s", path, what, reason ? reason : "unknown error");
    ERR_clear_error();
    return false;
}

static bool load_files(SSL_CTX *context, const struct tls_files *files, bool is_server,
                       struct buffer *problem)
{
    /* Otherwise OpenSSL would ask for an encrypted key's passphrase on the terminal. */
    SSL_CTX_set_default_passwd_cb_userdata(context, "");
    const char *key = files->key ? files->key : files->cert;
    if (files->cert && SSL_CTX_use_certificate_chain_file(context, files->cert) != 1)
        return refuse(problem, "PEM certificate", files->cert);
    if (key && (SSL_CTX_use_PrivateKey_file(context, key, SSL_FILETYPE_PEM) != 1 ||
                SSL_CTX_check_private_key(context) != 1))
        return refuse(problem, "certificate's unencrypted PEM key", key);
    if (files->ca && SSL_CTX_load_verify_file(context, files->ca) != 1)
        return refuse(problem, "PEM list of trusted authorities", files->ca);
    if (!files->ca && !is_server)
        SSL_CTX_set_default_verify_paths(context);
    if (files->ca || !is_server)
        SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, NULL);
    return true;
}

struct tls *tls_new(const struct tls_files *files, bool is_server, struct buffer *problem)
{
    /* OpenSSL writes without MSG_NOSIGNAL. */
    signal(SIGPIPE, SIG_IGN);
    SSL_CTX *context = must(SSL_CTX_new(is_server ? TLS_server_method() : TLS_client_method()));
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);
    SSL_CTX_set_mode(context, SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER | SSL_MODE_RELEASE_BUFFERS);
    SSL_CTX_set_read_ahead(context, true);
    SSL_CTX_set_session_id_context(context, (const unsigned char *)"ttlguard", strlen("ttlguard"));
    if (!load_files(context, files, is_server, problem)) {
        SSL_CTX_free(context);
        return NULL;
    }
    struct tls *tls = allocate(1, sizeof *tls);
    *tls = (struct tls){PTHREAD_MUTEX_INITIALIZER, context, is_server,
                        files->server_name ? format_text("%s", files->server_name) : NULL};
    return tls;
}

void tls_free(struct tls *tls)
{
    if (!tls)
        return;
    SSL_CTX_free(tls->context);
    free(tls->server_name);
    free(tls);
}

void tls_renew(struct tls *tls, const struct tls *fresh)
{
    if (!tls || !fresh)
        return;
    pthread_mutex_lock(&tls->lock);
    SSL_CTX_free(tls->context);
    tls->context = fresh->context;
    SSL_CTX_up_ref(tls->context);
    pthread_mutex_unlock(&tls->lock);
}

SSL *tls_begin(struct tls *tls, int fd, const char *host)
{
    pthread_mutex_lock(&tls->lock);
    SSL *connection = must(SSL_new(tls->context));
    pthread_mutex_unlock(&tls->lock);
    SSL_set_fd(connection, fd);
    if (tls->is_server) {
        SSL_set_accept_state(connection);
        return connection;
    }
    SSL_set_connect_state(connection);
    host = tls->server_name ? tls->server_name : host;
    if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(connection), host) != 1 &&
        (SSL_set1_host(connection, host) != 1 || SSL_set_tlsext_host_name(connection, host) != 1))
        must(NULL);
    return connection;
}
