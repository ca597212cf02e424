/* The verbs engine's decisions, which need no device. */
#include "cast.h"
#include "filter.h"
#include "gid.h"
#include "partition.h"
#include "paths.h"
#include "shares.h"

#include <arpa/inet.h>
#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Of these ports, which pass: "1" or "0" for each. */
static const char *passing(const char *filter)
{
    static const struct {
        const char *device;
        int port;
    } ports[] = {{"mlx5_0", 1}, {"mlx5_1", 1}, {"mlx5_1", 2}, {"mlx5_10", 1}, {"ionic_0", 1}};
    static char marks[COUNT(ports) + 1];
    assert_null(filter_fault(filter));
    for (size_t i = 0; i < COUNT(ports); i++)
        marks[i] = (char)('0' + filter_match(filter, ports[i].device, ports[i].port).passes);
    return marks;
}

TEST(filters_follow_nccl)
{
    static const char *const cases[][2] = {
        {"", "11111"},
        {"mlx5", "11110"},
        {"mlx5_1", "01110"},
        {"=mlx5_1", "01100"},
        {"=mlx5_0:1,mlx5_1:2", "10100"},
        {"^mlx5_1", "10001"},
        {"^=mlx5_1", "10011"},
        {"^=mlx5_1:2,ionic_0", "11010"},
        {"mlx5_1::3", "01110"},
        {" = MLX5_0 : 1 ;\tmlx5_1:2,\r\n", "10100"},
        {"mlx5_0 ionic", "10001"},
        {"^mlx5_0,^ionic", "01110"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_string_equal(passing(cases[i][0]), cases[i][1]);
    filter_match_t match = filter_match("mlx5_0:1:4,mlx5_1:1:7:2", "mlx5_1", 1);
    assert_int_equal(match.rail, 7);
    assert_int_equal(match.plane, 2);
    assert_true(filter_match("mlx5_1:2", "mlx5_1", FILTER_ANY_PORT).passes);
    assert_true(filter_match("^mlx5_1:2", "mlx5_1", FILTER_ANY_PORT).passes);

    static const char *const faulty[] = {":1",        "a:x",       "a:1x", "a:0",
                                         "a:1:99999", "a:1:2:3:4", "a,^b"};
    for (size_t i = 0; i < COUNT(faulty); i++)
        assert_non_null(filter_fault(faulty[i]));
}

static int merit(const char *address, enum ibv_gid_type type)
{
    struct ibv_gid_entry entry = {.gid_type = type};
    assert_int_equal(inet_pton(AF_INET6, address, entry.gid.raw), 1);
    struct sockaddr_in ours = {AF_INET, .sin_addr = {htonl(0x0a000009)}};
    struct ifaddrs without_address = {0};
    return gid_merit(&entry, &(struct ifaddrs){&without_address, .ifa_addr = (void *)&ours});
}

TEST(routable_gids_come_first)
{
    const int merits[] = {merit("::ffff:10.0.0.9", IBV_GID_TYPE_ROCE_V2),
                          merit("::ffff:10.0.0.1", IBV_GID_TYPE_ROCE_V2),
                          merit("fd00::1", IBV_GID_TYPE_ROCE_V2),
                          merit("fe80::1", IBV_GID_TYPE_ROCE_V2),
                          merit("::ffff:10.0.0.1", IBV_GID_TYPE_ROCE_V1),
                          merit("::", IBV_GID_TYPE_ROCE_V2)};
    for (size_t i = 1; i < COUNT(merits); i++)
        assert_true(merits[i - 1] > merits[i]);
    assert_int_equal(merits[5], 0);
    assert_int_equal(merit("::ffff:169.254.0.1", IBV_GID_TYPE_ROCE_V2), merits[3]);
}

/* One NIC for each digit, which is its distance. */
static handle_t make_host(int host, const char *distances)
{
    handle_t handle = {.may_cross = 1, .path_limit = 2, .card_count = (uint8_t)strlen(distances)};
    for (int i = 0; distances[i]; i++)
        handle.cards[i] = (card_t){{[14] = (uint8_t)host, [15] = (uint8_t)i},
                                   400000,
                                   .rail = (int16_t)i,
                                   .plane = -1,
                                   .distance = (uint8_t)(distances[i] - '0')};
    return handle;
}

/* "0-1 (0-0)": a path from card 0 to card 1, and one that stands by. */
static const char *choose(const handle_t *a, const handle_t *b, bool same_host)
{
    static char text[256];
    path_t paths[MAX_PATHS];
    int count = paths_choose(a, b, same_host, paths), used = 0;
    text[0] = '\0';
    for (int i = 0; i < count; i++)
        used += sprintf(text + used, paths[i].preferred ? "%s%d-%d" : "%s(%d-%d)", i ? " " : "",
                        paths[i].leader_card, paths[i].follower_card);
    return text;
}

/* Soft-RoCE has one partition, so the table is a stand-in, in the byte order of the real one. */
static const uint16_t *pkeys;
#define PKEYS 4

int ibv_query_pkey(struct ibv_context *context, uint8_t port_num, int index, __be16 *pkey)
{
    (void)context, (void)port_num;
    assert_in_range(index, 0, PKEYS - 1);
    *pkey = htons(pkeys[index]);
    return 0;
}

TEST(partitions_are_chosen_by_index_or_membership)
{
    static const struct {
        uint16_t table[PKEYS];
        int wanted;
        uint16_t key, index;
    } cases[] = {
        {{0xffff, 0x8001}, -1, 0xffff, 0},
        {{0xffff, 0x8001}, 1, 0x8001, 1},
        {{0x7fff, 0x8000, 0x8005, 0x8006}, -1, 0x8005, 2},
        {{0x7fff, 0x8005}, 0, 0x7fff, 0},
        {{0, 0x0002, 0x0003}, -1, 0x0002, 1},
        {{0xffff, 0x8000}, 1},
        {{0xffff, 0x8001}, 0x8001},
        {{0, 0x8000}, -1},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        uint16_t index = 0;
        pkeys = cases[i].table;
        assert_int_equal(partition_choose(NULL, 1, PKEYS, cases[i].wanted, &index), cases[i].key);
        assert_int_equal(index, cases[i].index);
    }
}

TEST(paths_stay_within_a_partition)
{
    handle_t a = make_host(1, "0000"), b = make_host(2, "0000");
    const uint16_t keys[][2] = {
        {0x8001, 0x8002}, {0x0003, 0x0003}, {0x8004, 0x0004}, {0x8005, 0x8005}};
    a.path_limit = b.path_limit = 4;
    for (size_t i = 0; i < COUNT(keys); i++) {
        a.cards[i].pkey = keys[i][0];
        b.cards[i].pkey = keys[i][1];
    }
    assert_string_equal(choose(&a, &b, false), "2-2 3-3");
}

TEST(paths_are_near_and_keep_one_on_a_rail)
{
    handle_t a = make_host(1, "0022"), b = make_host(2, "0022");
    assert_string_equal(choose(&a, &b, false), "0-0 1-1");
    a.turn = 1;
    assert_string_equal(choose(&a, &b, false), "1-1 0-0");
    a = make_host(1, "02"), b = make_host(2, "02");
    assert_string_equal(choose(&a, &b, false), "0-0 (1-1)");
    b = make_host(2, "20");
    assert_string_equal(choose(&a, &b, false), "0-1 (0-0)");
    b.may_cross = 0;
    assert_string_equal(choose(&a, &b, false), "0-0 1-1");
    b.cards[0].megabits = 25000;
    assert_string_equal(choose(&a, &b, false), "1-1 (0-0)");
    b.cards[0].is_roce = 1;
    assert_string_equal(choose(&a, &b, false), "1-1");
    a.cards[1].plane = 0, b.cards[1].plane = 1;
    assert_string_equal(choose(&a, &b, false), "");
}

TEST(ranks_spread_over_their_nearest_nics)
{
    handle_t a = make_host(1, "22220000"), b = make_host(2, "22220000");
    for (int rank = 4; rank < 8; rank++) {
        a.turn = (uint16_t)(2 * rank);
        assert_string_equal(choose(&a, &b, false), rank % 2 ? "6-6 7-7" : "4-4 5-5");
    }
}

static handle_t random_host(int host, unsigned short seed[3])
{
    char distances[MAX_NICS + 1] = "";
    for (long i = nrand48(seed) % 12; i >= 0; i--)
        distances[i] = (char)('0' + nrand48(seed) % 3);
    handle_t handle = make_host(host, distances);
    handle.may_cross = nrand48(seed) % 2;
    handle.path_limit = 1 + nrand48(seed) % MAX_PATHS;
    handle.turn = (uint16_t)nrand48(seed);
    return handle;
}

TEST(paths_never_cross_where_they_must_not)
{
    unsigned short seed[3] = {1};
    for (int round = 0; round < 5000; round++) {
        bool same_host = round % 3 == 0;
        handle_t a = random_host(1, seed), b = random_host(same_host ? 1 : 2, seed);
        path_t paths[MAX_PATHS];
        int count = paths_choose(&a, &b, same_host, paths), on_rails = 0;
        assert_in_range(count, 1, MAX_PATHS);
        assert_true(paths[0].preferred);
        for (int i = 0; i < count; i++)
            on_rails += paths[i].leader_card == paths[i].follower_card;
        assert_in_range(on_rails, same_host || !a.may_cross || !b.may_cross ? count : 1, count);
    }
}

TEST(shares_add_up_and_follow_the_weights)
{
    static const uint32_t lengths[] = {1, 9000, 3 * SPLIT_BYTES - 1, 3 * SPLIT_BYTES + 5,
                                       GRANT_BYTES};
    const double weights[MAX_LANES] = {[0] = 3, [2] = 1, [31] = 1e-9};
    const uint32_t lanes = 1U | 1U << 2 | 1U << 31;
    for (size_t i = 0; i < COUNT(lengths); i++) {
        double owed[MAX_LANES] = {0}, parts[MAX_LANES] = {0};
        for (int round = 0; round < 1000; round++) {
            uint32_t shares[MAX_LANES] = {0};
            shares_deal(lengths[i], lanes, weights, owed, shares);
            assert_int_equal(shares[0] + shares[2] + shares[31], lengths[i]);
            int used = !!shares[0] + !!shares[2] + !!shares[31];
            assert_int_equal(used, lengths[i] < 3 * SPLIT_BYTES ? 1 : 3);
            assert_true(used == 1 || (shares[0] | shares[2]) % SHARE_ALIGNMENT == 0);
            EACH_BIT (lane, lanes)
                parts[lane] += shares[lane] / (1000.0 * lengths[i]);
        }
        assert_true(fabs(parts[0] - 0.724) < 0.005 && fabs(parts[2] - 0.255) < 0.005);
        assert_true(fabs(parts[31] - 1.0 / 48) < 0.005);
    }
}

/* The part of split payloads that lane 1 ends up with, on links of these bytes a second. */
static double settle(pace_t paces[2], double first, double second)
{
    double speeds[] = {first, second}, weights[MAX_LANES] = {1, 1}, owed[MAX_LANES] = {0};
    uint32_t shares[MAX_LANES];
    for (int round = 0; round < 40; round++) {
        shares_deal(GRANT_BYTES, 3, weights, owed, shares);
        for (int lane = 0; lane < 2; lane++) {
            scheduler_observe(&paces[lane], shares[lane], 5e-6 + shares[lane] / speeds[lane]);
            weights[lane] = scheduler_weigh(&paces[lane]);
        }
    }
    return (double)shares[1] / GRANT_BYTES;
}

TEST(scheduler_follows_a_path_that_slows_and_recovers)
{
    pace_t paces[2] = {{0}};
    assert_true(scheduler_weigh(&paces[0]) == 0);
    assert_true(fabs(settle(paces, 50e9, 50e9) - 0.5) < 0.01);
    assert_true(fabs(settle(paces, 50e9, 5e9) - 1.0 / 11) < 0.04);
    assert_true(fabs(settle(paces, 50e9, 50e9) - 0.5) < 0.01);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(filters_follow_nccl),
        cmocka_unit_test(routable_gids_come_first),
        cmocka_unit_test(partitions_are_chosen_by_index_or_membership),
        cmocka_unit_test(paths_stay_within_a_partition),
        cmocka_unit_test(paths_are_near_and_keep_one_on_a_rail),
        cmocka_unit_test(ranks_spread_over_their_nearest_nics),
        cmocka_unit_test(paths_never_cross_where_they_must_not),
        cmocka_unit_test(shares_add_up_and_follow_the_weights),
        cmocka_unit_test(scheduler_follows_a_path_that_slows_and_recovers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
