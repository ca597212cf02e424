/* A bad argument is refused, with a message, and does nothing. */
#include "calls.h"
#include "cases.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

/* Makes the last error one that no other call gives, so that a stale message cannot pass. */
static void forget_last_error(void)
{
    weft_comm_t *comm = NULL;
    weft_comm_init(&WEFT_CONFIG(.settings = (const char *[]){"WEFT_TIMEOUT=stale", NULL}), &comm);
}

static void check_refused(int line, const char *call, weft_status_t got, weft_status_t wanted)
{
    test_check_status(__FILE__, line, call, got, wanted, NULL);
    if (!*weft_last_error() || strstr(weft_last_error(), "stale"))
        test_fail(__FILE__, line, "%s left no message", call);
    forget_last_error();
}

#define CHECK_INVALID(call) check_refused(__LINE__, #call, call, WEFT_ERR_INVALID)

static void check_nothing_was_done(weft_comm_t *comm)
{
    weft_record_t record = {.size = sizeof record};
    CHECK_INVALID(weft_comm_history(comm, 0, &record));
    CHECK_CALL(comm, &(test_call_t){WEFT_COLL_ALLREDUCE, 8, WEFT_INT32});
    CHECK_EQUAL(test_last_record(comm).sequence, 1);
}

static void check_name(const char *got, const char *wanted)
{
    CHECK_THAT(!strcmp(got, wanted), "\"%s\" should be \"%s\"", got, wanted);
}

void names_and_sizes(void)
{
    static const struct {
        const char *name;
        size_t bytes;
    } types[TEST_TYPES + 1] = {
        {"int8", 1},    {"uint8", 1},   {"int16", 2},       {"int32", 4},       {"uint32", 4},
        {"int64", 8},   {"uint64", 8},  {"bool", 1},        {"float16", 2},     {"bfloat16", 2},
        {"float32", 4}, {"float64", 8}, {"float8_e4m3", 1}, {"float8_e5m2", 1}, {"unknown", 0}};
    static const char *const ops[TEST_OPS + 1] = {"sum",  "prod", "min",  "max",    "avg",
                                                  "band", "bor",  "bxor", "unknown"};
    static const char *const statuses[] = {"unknown",
                                           "WEFT_PENDING",
                                           "WEFT_OK",
                                           "WEFT_ERR_INVALID",
                                           "WEFT_ERR_TRUNCATED",
                                           "WEFT_ERR_MISMATCH",
                                           "WEFT_ERR_TIMEOUT",
                                           "WEFT_ERR_PEER",
                                           "WEFT_ERR_ABORTED",
                                           "WEFT_ERR_NO_MEMORY",
                                           "WEFT_ERR_SYSTEM",
                                           "WEFT_ERR_UNSUPPORTED",
                                           "WEFT_ERR_PLUGIN",
                                           "WEFT_ERR_REFUSED",
                                           "unknown"};
    for (size_t i = 0; i < TEST_COUNT(types); i++) {
        check_name(weft_type_name(i), types[i].name);
        CHECK_EQUAL(weft_type_size(i), types[i].bytes);
    }
    for (size_t i = 0; i < TEST_COUNT(ops); i++)
        check_name(weft_op_name(i), ops[i]);
    for (size_t i = 0; i < TEST_COUNT(statuses); i++)
        check_name(weft_status_name(2 - (int)i), statuses[i]);
    check_name(weft_type_name(-1), "unknown");
    check_name(weft_op_name(-1), "unknown");
    CHECK_EQUAL(weft_type_size(-1), 0);

    char version[32];
    snprintf(version, sizeof version, "%d.%d.%d", WEFT_VERSION_MAJOR, WEFT_VERSION_MINOR,
             WEFT_VERSION_PATCH);
    check_name(weft_version(), version);
}

static void *fail_otherwise(void *comm)
{
    CHECK(!strstr(weft_last_error(), "123"));
    CHECK_ERROR(weft_send(comm, NULL, 0, 456, 0, NULL), WEFT_ERR_INVALID, "456");
    return NULL;
}

void last_error_is_per_thread(weft_comm_t *comm)
{
    pthread_t thread;
    CHECK_STATUS(weft_send(comm, NULL, 0, 123, 0, NULL), WEFT_ERR_INVALID);
    CHECK(!pthread_create(&thread, NULL, fail_otherwise, comm) && !pthread_join(thread, NULL));
    CHECK_CONTAINS(weft_last_error(), "123");

    /* Nor does a call that succeeds change it, though a plugin may decline on the way. */
    weft_comm_t *sub = NULL;
    CHECK_OK(weft_comm_split(comm, 0, 0, &sub));
    CHECK_OK(weft_comm_destroy(sub));
    CHECK_CONTAINS(weft_last_error(), "123");
}

void bad_init_arguments(void)
{
    const char *root = "127.0.0.1:1";
    const weft_config_t configs[] = {
        WEFT_CONFIG(.ranks = -1),
        WEFT_CONFIG(.ranks = WEFT_MAX_RANKS + 1, .root = root),
        WEFT_CONFIG(.rank = -1, .ranks = 2, .root = root),
        WEFT_CONFIG(.rank = 2, .ranks = 2, .root = root),
        WEFT_CONFIG(.ranks = 2),
        WEFT_CONFIG(.ranks = 2, .root = "127.0.0.1"),
        WEFT_CONFIG(.ranks = 2, .root = "127.0.0.1:65536"),
        WEFT_CONFIG(.ranks = 2, .store = &(weft_store_t){sizeof(weft_store_t)}),
        WEFT_CONFIG(.settings = (const char *[]){"WEFT_TIMEOUT", NULL}),
        WEFT_CONFIG(.settings = (const char *[]){"WEFT_ALGORITHM=no_such_thing", NULL}),
    };
    weft_comm_t *const untouched = (weft_comm_t *)&root, *comm = untouched;
    for (size_t i = 0; i < TEST_COUNT(configs); i++) {
        test_context("config %zu", i);
        CHECK_INVALID(weft_comm_init(&configs[i], &comm));
        CHECK(comm == untouched);
    }
    CHECK_INVALID(weft_comm_init(NULL, NULL));
    CHECK_INVALID(weft_inspect(NULL, NULL));
}

void bad_communicator_arguments(weft_comm_t *comm)
{
    weft_comm_t *other = NULL;
    CHECK_INVALID(weft_comm_split(NULL, 0, 0, &other));
    CHECK_INVALID(weft_comm_split(comm, 0, 0, NULL));
    CHECK_INVALID(weft_comm_split(comm, -2, 0, &other));
    CHECK_INVALID(weft_comm_shrink(NULL, NULL, &other));
    CHECK_INVALID(weft_comm_shrink(comm, NULL, NULL));
    CHECK_INVALID(weft_comm_abort(NULL));
    CHECK_INVALID(weft_wait(NULL));
    CHECK_INVALID(weft_test(NULL));
    CHECK_OK(weft_comm_destroy(NULL));
    CHECK_EQUAL(weft_comm_rank(NULL), -1);
    CHECK_EQUAL(weft_comm_size(NULL), 0);
    CHECK(!weft_comm_net(NULL, 0) && weft_comm_job_rank(NULL, 0) == -1);

    weft_peer_stats_t peer_stats = {.size = sizeof peer_stats};
    for (int peer = -1; peer <= 2; peer += 3) {
        CHECK(!weft_comm_net(comm, peer) && weft_comm_job_rank(comm, peer) == -1);
        CHECK_INVALID(weft_comm_peer_stats(comm, peer, &peer_stats));
        CHECK_INVALID(weft_comm_route(comm, peer, &(weft_route_t){sizeof(weft_route_t)}));
    }
    CHECK_INVALID(weft_comm_route(comm, 0, NULL));
    CHECK_INVALID(weft_comm_peer_stats(NULL, 0, &peer_stats));
    CHECK_INVALID(weft_comm_peer_stats(comm, 0, NULL));
    CHECK_INVALID(weft_comm_stats(NULL, &(weft_stats_t){sizeof(weft_stats_t)}));
    CHECK_INVALID(weft_comm_stats(comm, NULL));
    CHECK_INVALID(weft_comm_history(NULL, 0, &(weft_record_t){sizeof(weft_record_t)}));
    check_nothing_was_done(comm);
    CHECK_INVALID(weft_comm_history(comm, 0, NULL));
}

void bad_message_arguments(weft_comm_t *comm)
{
    int peer = 1 - test_rank();
    char byte = 0;
    size_t received = 77;
    CHECK_INVALID(weft_send(NULL, &byte, 1, peer, 0, NULL));
    CHECK_INVALID(weft_send(comm, NULL, 1, peer, 0, NULL));
    CHECK_INVALID(weft_send(comm, &byte, 1, WEFT_ANY_RANK, 0, NULL));
    CHECK_INVALID(weft_send(comm, &byte, 1, 2, 0, NULL));
    CHECK_INVALID(weft_send(comm, &byte, 1, peer, -1, NULL));
    CHECK_INVALID(weft_recv(NULL, &byte, 1, peer, 0, &received, NULL));
    CHECK_INVALID(weft_recv(comm, NULL, 1, peer, 0, &received, NULL));
    CHECK_INVALID(weft_recv(comm, &byte, 1, -2, 0, &received, NULL));
    CHECK_INVALID(weft_recv(comm, &byte, 1, 2, 0, &received, NULL));
    CHECK_INVALID(weft_recv(comm, &byte, 1, peer, -1, &received, NULL));
    CHECK_EQUAL(received, 77);
    check_nothing_was_done(comm);
}

/* A valid call, with this rank as its root, that a test then spoils in one way. */
typedef struct attempt {
    test_call_t call;
    call_side_t send, recv;
} attempt_t;

static attempt_t make_attempt(weft_collective_t collective)
{
    static int64_t input[2], output[2];
    static size_t counts[] = {1, 1};
    test_context("%s", test_collective_name(collective));
    return (attempt_t){
        {collective, 1, WEFT_INT32, .root = test_rank()}, {input, 1, counts}, {output, 1, counts}};
}

static weft_status_t try_with(weft_comm_t *comm, weft_collective_t collective,
                              const weft_opts_t *opts)
{
    attempt_t attempt = make_attempt(collective);
    return call_collective(comm, &attempt.call, &attempt.send, &attempt.recv, opts);
}

#define CHECK_SPOILT(...)                                                                  \
    do {                                                                                   \
        attempt_t it = make_attempt(collective);                                           \
        __VA_ARGS__;                                                                       \
        check_refused(                                                                     \
            __LINE__, #__VA_ARGS__,                                                        \
            call_collective(comm, &it.call, &it.send, &it.recv, &WEFT_OPTS(.timeout = 5)), \
            WEFT_ERR_INVALID);                                                             \
    } while (0)

static void spoil_collective(weft_comm_t *comm, weft_collective_t collective)
{
    const collective_shape_t *shape = &collective_shapes[collective];
    CHECK_SPOILT(it.call.type = TEST_TYPES);
    CHECK_SPOILT(it.call.type = -1);
    CHECK_SPOILT(it.recv.buffer = NULL);
    if (collective != WEFT_COLL_BROADCAST)
        CHECK_SPOILT(it.send.buffer = NULL);
    if (shape->send.root_only || shape->recv.root_only) {
        CHECK_SPOILT(it.call.root = -1);
        CHECK_SPOILT(it.call.root = 2);
    }
    if (shape->varied && shape->send.per_rank)
        CHECK_SPOILT(it.send.counts = NULL);
    if (shape->varied && shape->recv.per_rank)
        CHECK_SPOILT(it.recv.counts = NULL);
    if (collective == WEFT_COLL_GATHERV || collective == WEFT_COLL_SCATTERV)
        CHECK_SPOILT(it.send.count = it.recv.count = 2);
    if (collective == WEFT_COLL_ALLTOALLV)
        CHECK_SPOILT(it.recv.counts = (size_t[]){0, 0});
    for (weft_type_t type = 0; shape->reduces && type < TEST_TYPES; type++)
        for (weft_op_t op = 0; op <= TEST_OPS; op++)
            if (op == TEST_OPS || !test_op_is_valid(type, op))
                CHECK_SPOILT(it.call.type = type, it.call.op = op);
}

void bad_collective_arguments(weft_comm_t *comm)
{
    for (weft_collective_t collective = 0; collective < TEST_COLLECTIVES; collective++) {
        CHECK_INVALID(try_with(NULL, collective, NULL));
        if (collective != WEFT_COLL_BARRIER)
            spoil_collective(comm, collective);
    }
    check_nothing_was_done(comm);
}

static void refuse_everywhere(weft_comm_t *comm, weft_opts_t opts, weft_status_t wanted)
{
    weft_request_t *request = NULL;
    void *memory = NULL;
    check_refused(__LINE__, "mem_alloc", weft_mem_alloc(comm, 1, &opts, &memory), wanted);
    opts.request = &request;
    for (weft_collective_t collective = 0; collective < TEST_COLLECTIVES; collective++)
        check_refused(__LINE__, "the call", try_with(comm, collective, &opts), wanted);
    check_refused(__LINE__, "send", weft_send(comm, NULL, 0, 0, 0, &opts), wanted);
    check_refused(__LINE__, "recv", weft_recv(comm, NULL, 0, 0, 0, NULL, &opts), wanted);
    CHECK(!request && !memory);
}

void bad_options(weft_comm_t *comm)
{
    refuse_everywhere(comm, (weft_opts_t){0}, WEFT_ERR_INVALID);
    refuse_everywhere(comm, WEFT_OPTS(.flags = 1), WEFT_ERR_INVALID);
    refuse_everywhere(comm, WEFT_OPTS(.timeout = -1), WEFT_ERR_INVALID);
    refuse_everywhere(comm, WEFT_OPTS(.timeout = NAN), WEFT_ERR_INVALID);
    refuse_everywhere(comm, WEFT_OPTS(.memory = WEFT_MEMORY_HIP + 1), WEFT_ERR_INVALID);
    refuse_everywhere(comm, WEFT_OPTS(.memory = WEFT_MEMORY_CUDA), WEFT_ERR_UNSUPPORTED);
    refuse_everywhere(comm, WEFT_OPTS(.stream = comm), WEFT_ERR_UNSUPPORTED);

    weft_comm_t *survivors = NULL;
    weft_request_t *request = NULL;
    CHECK_INVALID(weft_comm_shrink(comm, &WEFT_OPTS(.flags = 1), &survivors));
    CHECK_INVALID(weft_comm_shrink(comm, &WEFT_OPTS(.request = &request), &survivors));
    check_nothing_was_done(comm);
    CHECK_OK(weft_barrier(comm, &WEFT_OPTS(.timeout = INFINITY, .memory = WEFT_MEMORY_HOST)));
    CHECK_OK(weft_barrier(comm, &WEFT_OPTS(.timeout = 1e300)));
}

void bad_mesh_arguments(weft_comm_t *comm)
{
    const int shape[WEFT_MESH_MAX_AXES + 1] = {2, 1};
    const char *const names[WEFT_MESH_MAX_AXES + 1] = {"data", "model"};
    weft_mesh_t *mesh = NULL;
    CHECK_INVALID(weft_mesh_create(NULL, 2, shape, names, &mesh));
    CHECK_INVALID(weft_mesh_create(comm, 0, shape, names, &mesh));
    CHECK_INVALID(weft_mesh_create(comm, WEFT_MESH_MAX_AXES + 1, shape, names, &mesh));
    CHECK_INVALID(weft_mesh_create(comm, 2, NULL, names, &mesh));
    CHECK_INVALID(weft_mesh_create(comm, 2, shape, NULL, &mesh));
    CHECK_INVALID(weft_mesh_create(comm, 2, shape, names, NULL));
    CHECK_INVALID(weft_mesh_create(comm, 2, shape, (const char *[]){"a", "a"}, &mesh));
    CHECK_INVALID(weft_mesh_create(comm, 2, shape, (const char *[]){"a", NULL}, &mesh));
    check_nothing_was_done(comm);

    /* These are compared between the ranks before they are refused. */
    CHECK_INVALID(weft_mesh_create(comm, 2, (int[]){-1, -1}, names, &mesh));
    CHECK_INVALID(weft_mesh_create(comm, 2, (int[]){2, 0}, names, &mesh));
    CHECK_INVALID(weft_mesh_create(comm, 2, (int[]){65536, 65536}, names, &mesh));

    weft_comm_t *axis = NULL;
    size_t offset = 0, count = 0;
    CHECK_OK(weft_mesh_create(comm, 2, shape, names, &mesh));
    CHECK_INVALID(weft_mesh_comm(NULL, "data", &axis));
    CHECK_INVALID(weft_mesh_comm(mesh, NULL, &axis));
    CHECK_INVALID(weft_mesh_comm(mesh, "data", NULL));
    CHECK_INVALID(weft_mesh_coordinate(NULL, "data", NULL, NULL));
    CHECK_INVALID(weft_mesh_coordinate(mesh, "depth", NULL, NULL));
    CHECK_INVALID(weft_mesh_shard(NULL, "data", 1, &offset, &count));
    CHECK_INVALID(weft_mesh_shard(mesh, "depth", 1, &offset, &count));
    CHECK_OK(weft_mesh_destroy(mesh));
    CHECK_OK(weft_mesh_destroy(NULL));
}
