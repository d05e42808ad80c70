#include <unistd.h>

#include "base/memory.h"
#include "config_fixture.h"
#include "unit.h"

static void assert_address(const struct address *address, const char *expected)
{
    struct address_text printed = address_format(address);
    ck_assert_str_eq(printed.text, expected);
}

TEST(defaults_are_on_loopback)
{
    struct settings *settings = settings_load(&(struct settings_source){0}, &(struct buffer){0});
    ck_assert_uint_eq(settings->listener_count, 1);
    assert_address(&settings->listeners[0].address, "127.0.0.1:6380");
    assert_address(&settings->upstream.address, "127.0.0.1:6379");
    ck_assert(settings->admin_enabled);
    assert_address(&settings->admin, "127.0.0.1:9380");
    settings_free(settings);
}

TEST(listen_takes_every_form)
{
    setenv("TTLGUARD_TEST_PORT", "7001", 1);
    struct settings *settings =
        config_accepted("listen: [7000, '[::1]:${TTLGUARD_TEST_PORT}', {address: 'unix:/a'}, localhost]");
    static const char *const EXPECTED[] = {"127.0.0.1:7000", "[::1]:7001", "unix:/a", "localhost:6380"};
    ck_assert_uint_eq(settings->listener_count, COUNT_OF(EXPECTED));
    for (size_t i = 0; i < COUNT_OF(EXPECTED); i++)
        assert_address(&settings->listeners[i].address, EXPECTED[i]);
    settings_free(settings);
}

TEST(upstream_takes_every_form)
{
    static const struct {
        const char *yaml, *address, *username, *password;
    } CASES[] = {
        {"upstream: h:1", "h:1", NULL, NULL},
        {"upstream: unix:/a@b", "unix:/a@b", NULL, NULL},
        {"upstream: redis://h/", "h:6379", NULL, NULL},
        {"upstream: redis://u%3Av:p%40%2f@[::1]:2/3", "[::1]:2", "u:v", "p@/"},
        {"upstream: redis://:a@b/c:d@h", "h:6379", NULL, "a@b/c:d"},
        {"upstream: redis://p@h", "h:6379", NULL, "p"},
        {"upstream: {url: h, username: u, password: 0123}", "h:6379", "u", "0123"},
        {"upstream: {url: 'redis://u:@h', password: p}", "h:6379", "u", "p"},
        {"upstream: {password: '${TTLGUARD_TEST_SECRET}$x$${y}'}", "127.0.0.1:6379", NULL, "%${z}$x${y}"},
        {"upstream: {url: h, password: ''}", "h:6379", NULL, NULL},
    };
    setenv("TTLGUARD_TEST_SECRET", "%${z}", 1);
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct settings *settings = config_accepted(CASES[i].yaml);
        assert_address(&settings->upstream.address, CASES[i].address);
        ck_assert_pstr_eq(settings->upstream.login.username, CASES[i].username);
        ck_assert_pstr_eq(settings->upstream.login.password, CASES[i].password);
        settings_free(settings);
    }
}

TEST(a_password_file_is_found_beside_the_configuration_and_loses_its_line_end)
{
    char *path = config_write_file(SLICE(" pass word \r\n"));
    char *yaml = format_text("upstream: {password_file: %s}", basename(path));
    struct settings *settings = config_accepted(yaml);
    unlink(path);
    ck_assert_str_eq(settings->upstream.login.password, " pass word ");
    settings_free(settings);
    free(yaml);
    free(path);
}

TEST(options_replace_whole_keys_of_the_file)
{
    const char *listen[] = {"1", "2"};
    struct settings *settings = config_accepted_with(
        SLICE("{listen: 9, admin: 9, upstream: {url: '${TTLGUARD_TEST_UNSET}', password: p}}"),
        (struct settings_source){.listen = listen, .listen_count = 2, .upstream = "h:3", .admin = "off"});
    ck_assert_uint_eq(settings->listener_count, 2);
    assert_address(&settings->listeners[1].address, "127.0.0.1:2");
    assert_address(&settings->upstream.address, "h:3");
    ck_assert_ptr_null(settings->upstream.login.password);
    ck_assert(!settings->admin_enabled);
    settings_free(settings);

    config_assert_refused(SLICE("{}"), (struct settings_source){.upstream = "redis://:s3cret@h:x"},
                          "--upstream: the port");
}

TEST(endpoint_mistakes_are_named_and_show_no_secret)
{
    static const struct config_mistake MISTAKES[] = {
        {"listen: []", ":1: listen: needs at least one value"},
        {"listen: [{}]", "'address' is missing"},
        {"listen: redis://:s3cret@h", "not a URL"},
        {"admin:", "admin: needs a value"},
        {"admin: on", "an address, or off"},
        {"admin: \"a\\0b\"", "NUL"},
        {"upstream: [a, b]", "not a list"},
        {"upstream: localhost:6380", "connect to itself"},
        {"upstream: h:0", "port 0"},
        {"upstream: ${TTLGUARD_TEST_UNSET}", "TTLGUARD_TEST_UNSET is not set"},
        {"upstream: http://:s3cret@h", "write redis://"},
        {"upstream: u:s3cret@h", "write redis://"},
        {"upstream: redis://u:s3cret", "the port"},
        {"upstream: redis://h?password=s3cret", "only a database number"},
        {"upstream: redis://:s3cret%4@h", "%25"},
        {"upstream: redis://:s3cret%00@h", "%25"},
        {"upstream: {url: 'redis://:s3cret@h', password: s3cret}", "keep one"},
        {"upstream: {password: s3cret, password_file: f}", "keep one"},
        {"upstream: {username: u}", "needs a password"},
        {"upstream: {password: '${s3cret'}", "${NAME}"},
        {"upstream: {pasword: s3cret}", "did you mean 'password'?"},
        {"upstream: {password:s3cret}", "put a space"},
        {"upstream: {password=s3cret}", "did you mean 'password'?"},
        {"upstream: {password: a,s3cret}", "unknown key"},
        {"upstream: {password: *s3cret}", "no anchor"},
        {"upstream: {password: !s3cret }", "tag"},
        {"upstream: {password_file: s3cret}", "No such file"},
        {"upstream: {password_file: /dev/null}", "empty"},
        {"upstream: {password_file: /dev/zero}", "too large"},
    };
    config_assert_mistakes(MISTAKES, COUNT_OF(MISTAKES));
}
