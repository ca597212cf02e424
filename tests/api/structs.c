/* Programs built against an older weft.h give shorter structs, and newer ones longer. */
#include "cases.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define GROWTH 24
#define UNSET_SIZE ((size_t)0x7ffc12345678) /* an address left on the stack */

/* A copy that is `size` bytes long and says so, and that ends where readable memory does. */
static void *resized(const void *original, size_t original_size, size_t size)
{
    size_t page = (size_t)getpagesize();
    char *pages = test_shared(2 * page), *copy = pages + page - size;
    CHECK(!mprotect(pages + page, page, PROT_NONE));
    memcpy(copy, original, size < original_size ? size : original_size);
    memcpy(copy, &size, sizeof size);
    return copy;
}

#define RESIZED(original, size) resized(&(original), sizeof(original), size)

/* As from a program that uses a member which this library does not know. */
static void *with_unknown_member(const void *original, size_t size)
{
    char *longer = resized(original, size, size + GROWTH);
    longer[size + GROWTH - 1] = 1;
    return longer;
}

static void check_not_understood(weft_status_t status)
{
    CHECK_THAT(status == WEFT_ERR_UNSUPPORTED || status == WEFT_ERR_INVALID,
               "an unknown member that is set gave %s", weft_status_name(status));
}

void options_of_other_sizes(weft_comm_t *comm)
{
    weft_request_t *request = NULL;
    weft_opts_t opts = WEFT_OPTS(.request = &request);
    CHECK_STATUS(weft_barrier(comm, &(weft_opts_t){.size = 4}), WEFT_ERR_INVALID);
    CHECK_ERROR(weft_barrier(comm, &(weft_opts_t){.size = UNSET_SIZE}), WEFT_ERR_INVALID,
                "sizeof(weft_opts_t)");
    CHECK_OK(weft_barrier(comm, RESIZED(opts, sizeof(size_t))));
    CHECK(!request);
    for (size_t size = offsetof(weft_opts_t, timeout); size <= sizeof opts + GROWTH; size += 8) {
        test_context("%zu bytes", size);
        CHECK_OK(weft_barrier(comm, RESIZED(opts, size)));
        CHECK_OK(weft_wait(request));
        CHECK_OK(weft_send(comm, NULL, 0, 1 - test_rank(), 0, RESIZED(opts, size)));
        CHECK_OK(weft_wait(request));
        CHECK_OK(weft_recv(comm, NULL, 0, WEFT_ANY_RANK, 0, NULL, RESIZED(opts, size)));
        CHECK_OK(weft_wait(request));
    }
    check_not_understood(weft_barrier(comm, with_unknown_member(&opts, sizeof opts)));
}

void config_of_other_sizes(void)
{
    weft_comm_t *comm = NULL;
    weft_config_t config =
        WEFT_CONFIG(.ranks = 1, .settings = (const char *[]){"WEFT_TIMEOUT=soon", NULL});
    CHECK_STATUS(weft_comm_init(&(weft_config_t){0}, &comm), WEFT_ERR_INVALID);
    for (size_t size = sizeof(size_t); size <= offsetof(weft_config_t, settings); size += 8) {
        CHECK_OK(weft_comm_init(RESIZED(config, size), &comm));
        CHECK_OK(weft_comm_destroy(comm));
    }
    CHECK_ERROR(weft_comm_init(RESIZED(config, sizeof config + GROWTH), &comm), WEFT_ERR_INVALID,
                "WEFT_TIMEOUT", "soon");
    config.settings = NULL;
    check_not_understood(weft_comm_init(with_unknown_member(&config, sizeof config), &comm));
}

static weft_status_t get_record(weft_comm_t *comm, void *result)
{
    return weft_comm_history(comm, 0, result);
}

static weft_status_t get_peer_stats(weft_comm_t *comm, void *result)
{
    return weft_comm_peer_stats(comm, 1 - test_rank(), result);
}

static weft_status_t get_stats(weft_comm_t *comm, void *result)
{
    return weft_comm_stats(comm, result);
}

/* The first `steady` bytes do not change between calls. What weft does not know, it zeroes. */
static void check_result_sizes(weft_comm_t *comm, weft_status_t (*get)(weft_comm_t *, void *),
                               size_t full, size_t steady)
{
    size_t whole[32] = {0}, junk[32];
    memset(junk, 0xee, sizeof junk);
    CHECK_STATUS(get(comm, whole), WEFT_ERR_INVALID);
    CHECK_STATUS(get(comm, NULL), WEFT_ERR_INVALID);
    whole[0] = UNSET_SIZE;
    CHECK_ERROR(get(comm, whole), WEFT_ERR_INVALID, "sizeof");
    whole[0] = full;
    CHECK_OK(get(comm, whole));
    for (size_t size = sizeof(size_t); size <= full + GROWTH; size += sizeof(size_t)) {
        test_context("%zu bytes of %zu", size, full);
        size_t *result = RESIZED(junk, size);
        CHECK_OK(get(comm, result));
        CHECK_EQUAL(result[0], size);
        for (size_t word = 1; word < size / sizeof(size_t); word++)
            if (word * sizeof(size_t) < steady || word * sizeof(size_t) >= full)
                CHECK_EQUAL(result[word], whole[word]);
    }
}

void results_of_other_sizes(weft_comm_t *comm)
{
    CHECK_OK(weft_send(comm, "abc", 3, 1 - test_rank(), 0, NULL));
    CHECK_OK(weft_recv(comm, (char[3]){0}, 3, 1 - test_rank(), 0, NULL, NULL));
    check_result_sizes(comm, get_record, sizeof(weft_record_t), offsetof(weft_record_t, age));
    check_result_sizes(comm, get_peer_stats, sizeof(weft_peer_stats_t), sizeof(weft_peer_stats_t));
    check_result_sizes(comm, get_stats, sizeof(weft_stats_t),
                       offsetof(weft_stats_t, control_links));
    test_barrier();
}

typedef struct tally {
    int plugins, settings;
} tally_t;

static void count_plugin(void *context, const weft_plugin_report_t *report)
{
    CHECK_EQUAL(report->size, sizeof *report);
    ((tally_t *)context)->plugins++;
}

static void count_setting(void *context, const weft_setting_report_t *report)
{
    CHECK_EQUAL(report->size, sizeof *report);
    ((tally_t *)context)->settings++;
}

void inspector_of_other_sizes(void)
{
    tally_t tally = {0};
    weft_inspector_t inspector = {sizeof inspector, &tally, count_plugin, count_setting};
    CHECK_STATUS(weft_inspect(NULL, &(weft_inspector_t){0}), WEFT_ERR_INVALID);
    CHECK_OK(weft_inspect(NULL, RESIZED(inspector, offsetof(weft_inspector_t, setting))));
    CHECK(tally.plugins > 0 && tally.settings == 0);
    CHECK_OK(weft_inspect(NULL, RESIZED(inspector, sizeof inspector + GROWTH)));
    CHECK(tally.settings > 0);
}
