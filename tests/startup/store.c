/* Meeting through a framework's store, here a table in shared memory. */
#include "rig.h"
#include "startup.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ENTRIES 64

typedef struct entry {
    atomic_bool complete;
    char key[64];
    size_t bytes;
    uint8_t value[4096];
} entry_t;

static struct table {
    atomic_int count;
    entry_t entries[ENTRIES];
} * table;

static bool in_init;
static uint64_t requests;
static weft_status_t put_status;

static void count_request(const void *context)
{
    CHECK(context == table && in_init && gettid() == getpid());
    requests++;
}

static void add_entry(const char *key, const void *value, size_t bytes)
{
    int index = atomic_fetch_add(&table->count, 1);

    CHECK(index < ENTRIES && bytes <= sizeof(table->entries[0].value));
    entry_t *entry = &table->entries[index];
    snprintf(entry->key, sizeof(entry->key), "%s", key);
    memcpy(entry->value, value, entry->bytes = bytes);
    atomic_store(&entry->complete, true);
}

static const entry_t *find_entry(const char *key)
{
    for (const entry_t *entry = table->entries; entry < table->entries + ENTRIES; entry++)
        if (atomic_load(&entry->complete) && strcmp(entry->key, key) == 0)
            return entry;
    return NULL;
}

static weft_status_t put(void *context, const char *key, const void *value, size_t bytes)
{
    count_request(context);
    if (put_status == WEFT_OK)
        add_entry(key, value, bytes);
    return put_status;
}

static weft_status_t get(void *context, const char *key, void *value, size_t capacity,
                         size_t *bytes)
{
    const entry_t *entry = find_entry(key);

    count_request(context);
    if (!entry)
        return WEFT_PENDING;
    CHECK(entry->bytes <= capacity);
    memcpy(value, entry->value, *bytes = entry->bytes);
    return WEFT_OK;
}

/* The harness's WEFT_ROOT is not listened at, but keeps the job on loopback. */
static weft_status_t init(weft_comm_t **comm)
{
    weft_store_t store = {sizeof(store), table, put, get};

    in_init = true;
    weft_status_t status = weft_comm_init(&WEFT_CONFIG(.store = &store), comm);
    in_init = false;
    return status;
}

static void joins(void)
{
    weft_comm_t *comm;
    weft_stats_t stats = {sizeof(stats)};

    CHECK_OK(init(&comm));
    sums_ranks(comm);
    CHECK_OK(weft_comm_stats(comm, &stats));
    CHECK_EQUAL(stats.store_requests, requests);
    CHECK_THAT(requests < 200, "%ju requests", (uintmax_t)requests);
    CHECK_OK(weft_comm_destroy(comm));
}

static weft_status_t expected_status;
static const char *expected_text;

static void fails(void)
{
    CHECK_ERROR(init(&(weft_comm_t *){NULL}), expected_status, expected_text);
}

static test_run_t *start_failing(test_job_t job, int first, int end, weft_status_t status,
                                 const char *text)
{
    job.main = fails;
    expected_status = status;
    expected_text = text;
    return start_ranks(&job, first, end);
}

static void new_table(void)
{
    table = test_shared(sizeof(*table));
}

static void await_entries(int count)
{
    while (atomic_load(&table->count) < count || !atomic_load(&table->entries[count - 1].complete))
        test_sleep(0.001);
}

static void carries_a_job(void)
{
    new_table();
    test_run_t *run = start_ranks(&(test_job_t){7, .main = joins, .hosts = "aabcbca"}, 1, 7);
    test_sleep(0.3);
    test_job_start_rank(run, 0);
}

static void missing_rank(void)
{
    test_job_t job = {4, .settings = "2:WEFT_INIT_TIMEOUT=0.3"};

    new_table();
    test_job_wait(start_failing(job, 2, 3, WEFT_ERR_TIMEOUT, "rank 0 never joined"));
    test_run_t *run = start_failing(job, 0, 2, WEFT_ERR_TIMEOUT, "rank 3 never joined (1 of 4");
    await_entries(3);
    test_job_start_rank(run, 2);
}

static void refuses_strangers(void)
{
    new_table();
    test_run_t *run = start_ranks(&(test_job_t){3, .main = joins}, 0, 2);
    await_entries(3);
    test_job_wait(start_failing((test_job_t){3}, 0, 2, WEFT_ERR_REFUSED, "duplicate"));
    test_job_wait(start_failing((test_job_t){4}, 2, 3, WEFT_ERR_REFUSED, "world size is 4"));
    test_job_wait(start_failing((test_job_t){3, .settings = "WEFT_SECRET=barley"}, 2, 3,
                                WEFT_ERR_REFUSED, "WEFT_SECRET differs"));
    test_job_start_rank(run, 2);
    test_job_wait(run);
    start_failing((test_job_t){3}, 0, 3, WEFT_ERR_REFUSED, "key space of its own");
}

static void spreads_a_mismatch(void)
{
    new_table();
    start_failing((test_job_t){8, .settings = "7:WEFT_REPRODUCIBLE=1"}, 0, 8, WEFT_ERR_MISMATCH,
                  "WEFT_REPRODUCIBLE");
}

static void death_during_init(void)
{
    new_table();
    test_run_t *run = start_failing((test_job_t){4}, 0, 3, WEFT_ERR_PEER, "rank 2 ");
    await_entries(4);
    test_signal(2, SIGKILL);
    test_job_start_rank(run, 3);
}

static void root_of_another_version(void)
{
    credentials_t root = rig_credentials("", 77, 0, 2);
    uint32_t record[2 + 2 * KEY_BYTES / sizeof(uint32_t)] = {root.version, root.ranks};
    size_t signed_bytes = sizeof(record) - KEY_BYTES;

    new_table();
    key_derive(root.key, "job", record, signed_bytes, (uint8_t *)record + signed_bytes);
    add_entry("weft/job", record, sizeof(record));
    test_job_wait(start_failing((test_job_t){2}, 1, 2, WEFT_ERR_MISMATCH, "wire version 77"));
    CHECK(find_entry("weft/failure"));
}

static void broken_store(void)
{
    new_table();
    put_status = WEFT_ERR_SYSTEM;
    test_job_wait(
        start_failing((test_job_t){2}, 0, 1, WEFT_ERR_SYSTEM, "failed to put 'weft/job'"));
    add_entry("weft/job", "text", 4);
    start_failing((test_job_t){2}, 1, 2, WEFT_ERR_INVALID, "not what weft put there");
}

static const test_case_t cases[] = {
    TEST_SUPERVISED(carries_a_job),     TEST_SUPERVISED(missing_rank),
    TEST_SUPERVISED(refuses_strangers), TEST_SUPERVISED(spreads_a_mismatch),
    TEST_SUPERVISED(death_during_init), TEST_SUPERVISED(root_of_another_version),
    TEST_SUPERVISED(broken_store),
};

TEST_MAIN(cases)
