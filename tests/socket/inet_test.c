/* Choosing addresses and routes. */
#include "inet.h"
#include "network.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK_TEXT(got, wanted) \
    CHECK_THAT(strcmp(got, wanted) == 0, "got \"%s\", wanted \"%s\"", got, wanted)

static void append_word(char text[INET_WHY_BYTES], const char *word)
{
    size_t used = strlen(text);

    snprintf(text + used, INET_WHY_BYTES - used, "%s%s", used ? " " : "", word);
}

static void make_host(void)
{
    test_network_create(1);
    test_network_run(0,
                     "n=0; for name in docker0 eth1 eth10 ib0 idle0; do n=$((n + 1)); "
                     "ip link add name $name type bridge; ip address add 10.$n.0.1/24 dev $name; "
                     "[ $name = idle0 ] || ip link set dev $name up; done");
    test_network_join(0);
}

/* The interfaces with an IPv4 address, best first, or why there are none. */
static const char *chosen(const char *filter, const char *preferred, bool loopback_only)
{
    static char text[INET_WHY_BYTES];
    inet_list_t list;

    text[0] = '\0';
    if (!inet_list(filter, preferred, loopback_only, &list, text))
        return text;
    CHECK(inet_valid(list.addresses, list.count));
    for (size_t i = 0; i < list.count; i++)
        if (list.addresses[i].version == 4)
            append_word(text, list.names[i]);
    return text;
}

static void filters(void)
{
    static const char *const rows[][2] = {
        {"", "ib0 eth1 eth10 docker0"},
        {"eth", "eth1 eth10"},
        {"eth1", "eth1 eth10"},
        {"=eth1", "eth1"},
        {"=eth10,eth1", "eth10 eth1"},
        {"docker,ib", "docker0 ib0"},
        {"^eth", "ib0 docker0"},
        {"^=eth1,docker0", "ib0 eth10"},
        {"^lo,^docker", "ib0 eth1 eth10"},
        {"^eth,ib,docker", "lo"},
        {"lo", "lo"},
        {" ETH10 , Ib,\r\n", "eth10 ib0"},
        {"missing,ib", "ib0"},
    };

    make_host();
    for (size_t i = 0; i < TEST_COUNT(rows); i++) {
        test_context("filter \"%s\"", rows[i][0]);
        CHECK_TEXT(chosen(rows[i][0], "", false), rows[i][1]);
    }
    CHECK_TEXT(chosen("", "10.3.0.1", false), "eth10 ib0 eth1 docker0");
    CHECK_TEXT(chosen("ib", "10.3.0.1", false), "ib0");
    CHECK_TEXT(chosen("eth", "", true), "lo");
    for (int loopback_only = 0; loopback_only < 2; loopback_only++)
        CHECK_TEXT(chosen("=eth", "", loopback_only),
                   "no usable interface matches; this host has lo, docker0, eth1, eth10, ib0, "
                   "idle0 (down)");
}

/* From "10.0.0.1/24* fd00::1/64", where a star marks the interface that reached the root. */
static inet_list_t parse_list(const char *text)
{
    inet_list_t list = {0};

    for (char *end = NULL; *text; text = end + strspn(end, "* ")) {
        inet_address_t *address = &list.addresses[list.count];
        char number[INET_TEXT_BYTES] = "";
        size_t length = strcspn(text, "/");
        memcpy(number, text, length);
        address->version = strchr(number, ':') ? 6 : 4;
        CHECK(inet_pton(address->version == 4 ? AF_INET : AF_INET6, number, address->bytes) == 1);
        address->prefix = (uint8_t)strtoul(text + length + 1, &end, 10);
        address->preferred = *end == '*';
        address->interface = (uint8_t)list.count++;
    }
    return list;
}

static void routes(void)
{
    /* Ours, theirs, and the routes as indices: '=' within a subnet, '>' beyond. */
    static const char *const rows[][3] = {
        {"10.0.0.1/24", "10.0.0.2/24", "0=0"},
        {"10.0.0.1/24", "10.0.1.2/24", "0>0"},
        {"10.0.0.1/23", "10.0.1.2/23", "0=0"},
        {"10.0.0.1/8", "10.0.1.2/24", "0>0"},
        {"172.17.0.1/16 10.0.0.1/24", "172.17.0.1/16 10.0.0.2/24", "1=1"},
        {"172.17.0.1/16 10.0.0.1/24", "172.17.0.1/16 10.0.0.1/24", "0=0 1=1"},
        {"10.0.0.1/24 10.1.0.1/24*", "10.0.0.2/24 10.1.0.2/24", "1=1 0=0"},
        {"10.0.0.1/24 10.1.0.1/24", "10.0.0.2/24 10.2.0.2/24*", "0>1 0=0"},
        {"10.0.0.1/24 fd00::1/64", "fd00::2/64", "1=0"},
        {"10.0.0.1/24", "fd00::2/64", ""},
        {"127.0.0.1/8", "10.0.0.2/24", ""},
        {"127.0.0.1/8 ::1/128", "127.0.0.1/8", "0=0"},
        {"127.0.0.1/8 10.0.0.1/24", "127.0.0.1/8 10.0.0.2/24", "1=1"},
    };

    for (size_t i = 0; i < TEST_COUNT(rows); i++) {
        inet_list_t ours = parse_list(rows[i][0]), theirs = parse_list(rows[i][1]);
        inet_route_t found[INET_MAX_ROUTES];
        char text[INET_WHY_BYTES] = "", word[16];
        size_t count = inet_routes(&ours, theirs.addresses, theirs.count, found);
        for (const inet_route_t *route = found; route < found + count; route++) {
            snprintf(word, sizeof(word), "%d%c%d", route->local, route->same_subnet ? '=' : '>',
                     route->remote);
            append_word(text, word);
        }
        test_context("from %s to %s", rows[i][0], rows[i][1]);
        CHECK_TEXT(text, rows[i][2]);
    }
}

static void malformed_addresses(void)
{
    static const inet_address_t bad[] = {
        {.version = 5},
        {.version = 4, .prefix = 33},
        {.version = 6, .prefix = 129},
        {.version = 4, .bytes[4] = 1},
        {.version = 6, .preferred = 2},
    };

    for (size_t i = 0; i < TEST_COUNT(bad); i++)
        CHECK_THAT(!inet_valid(&bad[i], 1), "address %zu passed", i);
    CHECK(!inet_valid(bad, INET_MAX_ADDRESSES + 1));
}

/* With one port to draw from, a socket that dials it would be connected to itself. */
static void dialling_never_reaches_itself(void)
{
    test_network_create(1);
    test_network_run(0, "echo 40000 40000 >/proc/sys/net/ipv4/ip_local_port_range");
    test_network_join(0);
    CHECK_EQUAL(inet_dial(NULL, parse_list("127.0.0.1/8").addresses, 40000), -1);
    CHECK_EQUAL(errno, ECONNREFUSED);
}

static const test_case_t cases[] = {
    {"filters", .supervise = filters},
    {"routes", .supervise = routes},
    {"malformed_addresses", .supervise = malformed_addresses},
    {"dialling_never_reaches_itself", .supervise = dialling_never_reaches_itself},
};
TEST_MAIN(cases)
