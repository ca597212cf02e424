/* The rules of tuners. A job that does not use the tuner shows it copies of its real choices, so a
 * bad price is caught before it can make the ranks run different algorithms. */
#include "check.h"
#include "trial.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <weft/plugin/tuner.h>

#define MAX_CHOICES 1024 /* 16 plugins with 64 algorithms */
#define CALLS 100

static const rule_t rules[] = {
    {"tuner.start", "A plugin whose probe succeeds has a score, and opens.",
     "plugin.h: probe; tuner.h: open", .gate = "plugin_starts", .is_basic = true},
    {"tuner.edits", "A tuner sets seconds, to a number, and chunk_bytes, and nothing else.",
     "tuner.h: price", "prices_change_nothing_else", .is_basic = true},
    {"tuner.agreement",
     "Prices depend only on the arguments, but not on the rank, and on what the fingerprint "
     "covers.",
     "tuner.h: price, fingerprint", "prices_are_the_same_everywhere", .is_basic = true},
    {"tuner.results", "Collectives give the right results with the tuner's choices.",
     "tuner.h: price; coll.h: chunk_bytes", "random_with_progress_thread",
     "random_on_*_hosts random_reproducible"},
    {0},
};

static weft_tuner_vtable_t tuner;
static void *tuner_state;

typedef struct priced {
    weft_coll_choice_t choices[MAX_CHOICES];
} priced_t;

static void price_copies(priced_t *priced, const weft_group_t *group,
                         const weft_coll_shape_t *shape, weft_coll_choice_t *const *choices,
                         size_t count)
{
    weft_coll_choice_t *copies[MAX_CHOICES];
    CHECK(count <= MAX_CHOICES);
    for (size_t i = 0; i < count; i++)
        copies[i] = memcpy(&priced->choices[i], choices[i], sizeof *choices[i]);
    test_context("%s of %zu elements, on %d hosts", test_collective_name(shape->collective),
                 shape->count, group->hosts);
    tuner.price(tuner_state, group, shape, copies, count);
}

static void watch_edits(void *unused, const weft_group_t *group, const weft_coll_shape_t *shape,
                        weft_coll_choice_t *const *choices, size_t count)
{
    static priced_t priced;
    (void)unused;
    price_copies(&priced, group, shape, choices, count);
    for (size_t i = 0; i < count; i++) {
        weft_coll_choice_t *after = &priced.choices[i];
        const char *name = choices[i]->algorithm_name;
        CHECK_THAT(!isnan(after->seconds), "the price of %s is NaN", name);
        after->seconds = choices[i]->seconds;
        after->chunk_bytes = choices[i]->chunk_bytes;
        CHECK_THAT(!memcmp((const char *)after, (const char *)choices[i], sizeof *after),
                   "another member of the choice %s has changed", name);
    }
}

static uint64_t digest; /* of all prices so far */

static void add_to_digest(uint64_t value)
{
    digest ^= value;
    digest = test_random(&digest);
}

static void watch_prices(void *unused, const weft_group_t *group, const weft_coll_shape_t *shape,
                         weft_coll_choice_t *const *choices, size_t count)
{
    static priced_t first, second;
    (void)unused;
    price_copies(&first, group, shape, choices, count);
    price_copies(&second, group, shape, choices, count);
    for (size_t i = 0; i < count; i++) {
        const weft_coll_choice_t *one = &first.choices[i], *other = &second.choices[i];
        CHECK_THAT(one->seconds == other->seconds && one->chunk_bytes == other->chunk_bytes,
                   "asked twice, the tuner gave two prices for %s", one->algorithm_name);
        uint64_t bits;
        memcpy(&bits, &one->seconds, sizeof bits);
        add_to_digest(bits);
        add_to_digest(one->chunk_bytes);
    }
}

static uint64_t *digests; /* by rank, shared */

static void check_agreement(uint64_t own, const char *what)
{
    digests[test_rank()] = own;
    test_barrier();
    CHECK_THAT(own == digests[0], "rank 0 got %s", what);
    test_barrier();
}

static weft_tuner_vtable_t watcher = {sizeof watcher};

static void make_calls(const weft_plugin_t *plugin, const weft_host_t *host, const weft_job_t *job)
{
    size_t size = *(const size_t *)plugin->vtable;
    memcpy(&tuner, plugin->vtable, size < sizeof tuner ? size : sizeof tuner);
    if (tuner.open)
        CHECK_OK(tuner.open(host, job, &tuner_state));
    bool compares = watcher.price == watch_prices;
    if (compares && tuner.fingerprint)
        check_agreement(tuner.fingerprint(tuner_state), "another fingerprint");

    setenv("WEFT_TUNER", "model", 1);
    weft_comm_t *comm = test_init();
    CHECK_OK(weft_comm_set_tuner(comm, &watcher, NULL));
    uint64_t seed = 1;
    for (int i = 0; i < CALLS; i++) {
        test_call_t call = test_call_random(&seed, test_ranks(), i % 10 ? 4096 : 1 << 20);
        CHECK_CALL(comm, &call);
    }
    CHECK_OK(weft_comm_destroy(comm));
    test_context("%d collectives", CALLS);
    if (compares)
        check_agreement(digest, "other prices");
    if (tuner.close)
        tuner.close(tuner_state);
}

static void borrow_and_call(void)
{
    subject_borrow(make_calls);
}

static void run_watched(void)
{
    static const char *const layouts[] = {"aa", "aabb"};
    digests = test_shared(strlen("aabb") * sizeof *digests);
    for (size_t i = 0; i < TEST_COUNT(layouts); i++)
        test_job_run(
            &(test_job_t){(int)strlen(layouts[i]), .main = borrow_and_call, .hosts = layouts[i]});
}

static void prices_change_nothing_else(void)
{
    watcher.price = watch_edits;
    run_watched();
}

static void prices_are_the_same_everywhere(void)
{
    watcher.price = watch_prices;
    run_watched();
}

static const test_case_t cases[] = {
    TEST_SUPERVISED(prices_change_nothing_else),
    TEST_SUPERVISED(prices_are_the_same_everywhere),
};
static const test_suite_t own_suite = {cases, TEST_COUNT(cases)};

static void select_tuner(void)
{
    setenv("WEFT_TUNER", subject->name, 1);
    if (*subject->needs_net)
        name_plugins("WEFT_NET", subject->needs_net, "socket");
}

const kind_t tuner_kind = {
    "tuner", WEFT_KIND_TUNER, rules, {&own_suite, &collectives_suite}, select_tuner};
