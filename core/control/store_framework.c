/* A framework's store, polled through its callbacks. The hub is on the caller's thread meanwhile.
 */
#include "store.h"

#include "clock.h"

#include <sodium.h>
#include <stdio.h>

#define JOB_KEY "weft/job"
#define FAILURE_KEY "weft/failure"
#define STORE_KEY_BYTES 32
#define VALUE_BYTES 4096
#define FAILURE_POLL_SECONDS 0.25
#define ROLL_CALL_SECONDS 2.0

/* What rank 0 puts first. The layout is the same in every WIRE_VERSION. */
typedef struct job_record {
    uint32_t version, ranks;
    uint8_t seed[SEED_BYTES];
    uint8_t proof[KEY_BYTES];
} job_record_t;

typedef struct value {
    size_t bytes;
    uint8_t data[VALUE_BYTES];
} value_t;

typedef struct borrowed {
    store_t store;
    int wanted_rank;
    double waiting_since;
    alarm_t poll, failure_poll;
} borrowed_t;

static void blame_callback(store_t *store, weft_status_t status, const char *call, const char *key)
{
    bool known = status < WEFT_OK && status >= WEFT_ERR_REFUSED;

    failure_set(&store->verdict, known ? status : WEFT_ERR_SYSTEM,
                "the store given to weft_comm_init failed to %s '%s': %s", call, key,
                weft_status_name(status));
}

static void put_value(store_t *store, const char *key, const void *data, size_t bytes)
{
    const weft_store_t *calls = &store->hub->job->store;
    weft_status_t status = calls->put(calls->context, key, data, bytes);

    store->requests++;
    if (status != WEFT_OK)
        blame_callback(store, status, "put", key);
}

static bool get_value(store_t *store, const char *key, value_t *value)
{
    const weft_store_t *calls = &store->hub->job->store;

    value->bytes = 0;
    weft_status_t status = calls->get(calls->context, key, value->data, VALUE_BYTES, &value->bytes);
    store->requests++;
    if (status == WEFT_OK && value->bytes > VALUE_BYTES)
        status = WEFT_ERR_TRUNCATED;
    if (status != WEFT_OK && status != WEFT_PENDING)
        blame_callback(store, status, "get", key);
    return status == WEFT_OK;
}

static void blame_value(store_t *store, const char *key)
{
    failure_set(&store->verdict, WEFT_ERR_INVALID,
                "the store's value for '%s' is not what weft put there; it must keep bytes as they "
                "are, and each init needs a key space of its own",
                key);
}

static const char *card_key(int rank, char key[STORE_KEY_BYTES])
{
    snprintf(key, STORE_KEY_BYTES, "weft/card/%d", rank);
    return key;
}

static bool has_card(store_t *store, int rank)
{
    char key[STORE_KEY_BYTES];
    value_t value;

    return get_value(store, card_key(rank, key), &value);
}

/* ---- Failing ---- */

static void adopt_failure(store_t *store)
{
    value_t value;

    if (!get_value(store, FAILURE_KEY, &value))
        return;
    wire_reader_t in = {value.data, value.bytes};
    failure_read(&store->verdict, &in);
    if (in.bad)
        blame_value(store, FAILURE_KEY);
}

static void poll_failure(alarm_t *alarm)
{
    store_t *store = &CONTAINER_OF(alarm, borrowed_t, failure_poll)->store;

    adopt_failure(store);
    alarm_set(store->hub, alarm, FAILURE_POLL_SECONDS);
}

static void publish(store_t *store, const failure_t *failure)
{
    uint8_t data[FAILURE_MAX_BYTES];
    wire_writer_t out = {data, sizeof(data)};

    failure_set(&store->verdict, failure->status, "%s", failure->text);
    failure_write(&store->verdict, &out);
    put_value(store, FAILURE_KEY, data, out.length);
}

static void call_roll(store_t *store)
{
    absentees_t absentees = {0};
    double deadline = clock_now() + ROLL_CALL_SECONDS;
    int rank = 0, ranks = (int)store->credentials.ranks;

    for (; rank < ranks && clock_now() < deadline && !store->verdict.status; rank++)
        if (!has_card(store, rank))
            absentees_add(&absentees, rank);
    if (absentees.count > 0)
        absentees_blame(&absentees, store, rank < ranks ? "; later ranks were not looked up" : "",
                        &store->verdict);
}

static void fail(store_t *store, const failure_t *failure)
{
    bool timed_out = failure->status == WEFT_ERR_TIMEOUT;

    if (!store->admitted && timed_out) {
        store_time_out(store, &store->verdict, "rank 0 never joined: the store has no '%s'",
                       JOB_KEY);
        return;
    }
    adopt_failure(store);
    if (store->verdict.status)
        return;
    if (timed_out)
        call_roll(store);
    publish(store, failure);
}

/* ---- Admission ---- */

static void sign(const store_t *store, const job_record_t *record, uint8_t proof[KEY_BYTES])
{
    key_derive(store->credentials.key, "job", record, offsetof(job_record_t, proof), proof);
}

static void admit(borrowed_t *borrowed, const job_record_t *record)
{
    memcpy(borrowed->store.seed, record->seed, SEED_BYTES);
    borrowed->store.admitted = true;
    alarm_set(borrowed->store.hub, &borrowed->failure_poll, FAILURE_POLL_SECONDS);
}

static void refuse_duplicate(store_t *store)
{
    failure_set(&store->verdict, WEFT_ERR_REFUSED,
                "the job refused a duplicate: the store already has a rank %u; give each process "
                "its own rank, and each init a key space of its own",
                store->credentials.rank);
}

static void found_job(borrowed_t *borrowed)
{
    store_t *store = &borrowed->store;
    job_record_t record = {store->credentials.version, store->credentials.ranks};
    value_t value;

    if (get_value(store, JOB_KEY, &value))
        refuse_duplicate(store);
    if (store->verdict.status)
        return;
    randombytes_buf(record.seed, SEED_BYTES);
    sign(store, &record, record.proof);
    put_value(store, JOB_KEY, &record, sizeof(record));
    admit(borrowed, &record);
}

static void apply_to_job(borrowed_t *borrowed, const value_t *value)
{
    store_t *store = &borrowed->store;
    const credentials_t *own = &store->credentials;
    job_record_t record;
    uint8_t proof[KEY_BYTES];
    failure_t mismatch = {0};

    if (value->bytes != sizeof(record)) {
        blame_value(store, JOB_KEY);
        return;
    }
    memcpy(&record, value->data, sizeof(record));
    sign(store, &record, proof);
    if (crypto_verify_32(proof, record.proof) != 0) {
        failure_set(&store->verdict, WEFT_ERR_REFUSED,
                    "the job refused rank %u: WEFT_SECRET differs from rank 0's; set the same "
                    "secret on all ranks",
                    own->rank);
    } else if (record.ranks != own->ranks) {
        store_other_size(&store->verdict, (int)own->rank, own->ranks, record.ranks);
    } else if (has_card(store, (int)own->rank)) {
        refuse_duplicate(store);
    } else if (record.version != own->version) {
        store_other_version(&mismatch, (int)own->rank, own->version, record.version);
        publish(store, &mismatch);
    } else {
        admit(borrowed, &record);
    }
}

/* ---- Cards ---- */

static void poll_value(alarm_t *alarm)
{
    borrowed_t *borrowed = CONTAINER_OF(alarm, borrowed_t, poll);
    store_t *store = &borrowed->store;
    char key[STORE_KEY_BYTES] = JOB_KEY;
    value_t value;

    if (store->admitted)
        card_key(borrowed->wanted_rank, key);
    if (!get_value(store, key, &value)) {
        alarm_set(store->hub, alarm, backoff(borrowed->waiting_since));
    } else if (!store->admitted) {
        apply_to_job(borrowed, &value);
    } else if (value.bytes == 0 || value.bytes > CARD_MAX_BYTES) {
        blame_value(store, key);
    } else {
        memcpy(store->card, value.data, value.bytes);
        store->card_bytes = value.bytes;
    }
}

static void get(store_t *store, int rank)
{
    borrowed_t *borrowed = (borrowed_t *)store;

    borrowed->wanted_rank = rank;
    borrowed->waiting_since = clock_now();
    poll_value(&borrowed->poll);
}

static void put(store_t *store, const void *card, size_t bytes)
{
    char key[STORE_KEY_BYTES];

    put_value(store, card_key((int)store->credentials.rank, key), card, bytes);
}

static void close_borrowed(store_t *store)
{
    alarm_cancel(store->hub, &((borrowed_t *)store)->poll);
    alarm_cancel(store->hub, &((borrowed_t *)store)->failure_poll);
}

static const store_ops_t ops = {.put = put, .get = get, .fail = fail, .close = close_borrowed};

store_t *store_borrow(hub_t *hub)
{
    borrowed_t *borrowed = (borrowed_t *)store_create(sizeof(*borrowed), &ops, hub);

    if (!borrowed)
        return NULL;
    borrowed->poll.ring = poll_value;
    borrowed->failure_poll.ring = poll_failure;
    if (hub->job->view.rank == 0)
        found_job(borrowed);
    else
        get(&borrowed->store, 0);
    return &borrowed->store;
}
