#include <stdio.h>

#include "base/memory.h"
#include "net/address.h"
#include "unit.h"

TEST(addresses_parse_and_print_in_a_form_that_parses)
{
    static const char *const CASES[][2] = {
        {"127.0.0.1:6380", "127.0.0.1:6380"},
        {"my_cache-1.internal", "my_cache-1.internal:7"},
        {"localhost:0", "localhost:0"},
        {"65535", "127.0.0.1:65535"},
        {"[::1]:6380", "[::1]:6380"},
        {"[::]", "[::]:7"},
        {"[fe80::1%eth0]:1", "[fe80::1%eth0]:1"},
        {"unix:/run/a b:c.sock", "unix:/run/a b:c.sock"},
        {"unix:///run/a.sock", "unix:/run/a.sock"},
        {"unix:a.sock", "unix:a.sock"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        for (size_t form = 0; form < 2; form++) {
            struct address address;
            ck_assert_pstr_eq(address_parse(CASES[i][form], 7, &address), NULL);
            struct address_text printed = address_format(&address);
            ck_assert_str_eq(printed.text, CASES[i][1]);
        }
    }
}

static void assert_refused(const char *text, const char *cause)
{
    struct address address;
    const char *fault = address_parse(text, 7, &address);
    ck_assert_msg(fault && strstr(fault, cause), "'%s' gave: %s", text, fault ? fault : "no fault");
}

TEST(a_bad_address_is_refused_with_its_cause)
{
    static const char *const CASES[][2] = {
        {"", "host is missing"},
        {":6380", "host is missing"},
        {"a:", "port"},
        {"a:65536", "port"},
        {"a:-1", "port"},
        {"a:80x", "port"},
        {"70000", "port"},
        {"::1", "brackets"},
        {"[::1", "IPv6"},
        {"[::1]80", "IPv6"},
        {"[host]:1", "IPv6"},
        {"[]", "IPv6"},
        {"a b:1", "host name"},
        {"127.0.0.1.6380", "IPv4"},
        {"256.0.0.1:1", "IPv4"},
        {"unix:", "path is missing"},
        {"/run/a.sock", "unix:/path"},
        {"redis://a:1", "URL"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_refused(CASES[i][0], CASES[i][1]);
}

TEST(a_name_that_does_not_fit_is_refused_rather_than_cut)
{
    char text[ADDRESS_NAME_SIZE + 1] = {0};
    memset(text, 'a', ADDRESS_NAME_SIZE);
    assert_refused(text, "too long");
    snprintf(text, sizeof text, "unix:%0108d", 0);
    assert_refused(text, "longer than");
}
