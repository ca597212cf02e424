#include "harness.h"

#include <limits.h>
#include <string.h>

static const char *const names[] = {"dp", "tp", "pp"};

static weft_mesh_t *create(weft_comm_t *comm, int axes, const int *shape)
{
    weft_mesh_t *mesh = NULL;
    CHECK_OK(weft_mesh_create(comm, axes, shape, names, &mesh));
    return mesh;
}

static void check_place(const weft_mesh_t *mesh, const char *axis, int coordinate, int extent)
{
    int found[2] = {INT_MIN, INT_MIN};
    CHECK_OK(weft_mesh_coordinate(mesh, axis, &found[0], NULL));
    CHECK_OK(weft_mesh_coordinate(mesh, axis, NULL, &found[1]));
    CHECK_EQUAL(found[0], coordinate);
    CHECK_EQUAL(found[1], extent);
}

static weft_comm_t *comm_along(const weft_mesh_t *mesh, const char *axis)
{
    weft_comm_t *line = NULL;
    CHECK_OK(weft_mesh_comm(mesh, axis, &line));
    return line;
}

/* The axis's communicator must hold the ranks `stride` apart, in order. */
static void check_axis(const weft_mesh_t *mesh, const char *axis, int stride, int extent)
{
    int32_t rank = test_rank(), members[8];
    int coordinate = rank / stride % extent;
    check_place(mesh, axis, coordinate, extent);
    weft_comm_t *line = comm_along(mesh, axis);
    CHECK_EQUAL(weft_comm_size(line), extent);
    CHECK_OK(weft_allgather(line, &rank, members, 1, WEFT_INT32, NULL));
    for (int i = 0; i < extent; i++)
        CHECK_EQUAL(members[i], rank + (i - coordinate) * stride);
}

static void check_shard(const weft_mesh_t *mesh, size_t length, size_t offset, size_t count)
{
    size_t found[2] = {1, 1};
    test_context("a shard of %zu", length);
    CHECK_OK(weft_mesh_shard(mesh, "dp", length, &found[0], &found[1]));
    CHECK_EQUAL(found[0], offset);
    CHECK_EQUAL(found[1], count);
}

static void last_axis_is_fastest(weft_comm_t *comm)
{
    weft_mesh_t *mesh = create(comm, 3, (int[]){-1, 1, 2});
    check_axis(mesh, "dp", 2, 3);
    check_axis(mesh, "tp", 2, 1);
    check_axis(mesh, "pp", 1, 2);
    CHECK_OK(weft_mesh_destroy(mesh));
}

static void one_rank(weft_comm_t *comm)
{
    char name[] = "dp";
    weft_mesh_t *mesh = NULL;
    CHECK_OK(weft_mesh_create(comm, 2, (int[]){-1, 1}, (const char *[]){name, "tp"}, &mesh));
    name[0] = '?';
    check_axis(mesh, "dp", 1, 1);
    check_shard(mesh, SIZE_MAX, 0, SIZE_MAX);
    CHECK_OK(weft_mesh_destroy(mesh));
}

static void empty_shards(weft_comm_t *comm)
{
    static const size_t offsets[] = {0, 2, 4, 5}, counts[] = {2, 2, 1, 0};
    size_t rank = (size_t)test_rank(), quarter = SIZE_MAX / 4 + 1;
    weft_mesh_t *mesh = create(comm, 2, (int[]){-1, 1});
    check_shard(mesh, 0, 0, 0);
    check_shard(mesh, 1, rank > 0, rank == 0);
    check_shard(mesh, 8, 2 * rank, 2);
    check_shard(mesh, SIZE_MAX, rank * quarter, quarter - (rank == 3));
    check_shard(mesh, 5, offsets[rank], counts[rank]);

    char whole[6] = "";
    const char *own = counts[rank] ? &"abcde"[offsets[rank]] : NULL;
    CHECK_OK(
        weft_allgatherv(comm_along(mesh, "dp"), own, whole, counts, offsets, WEFT_UINT8, NULL));
    CHECK_CONTAINS(whole, "abcde");
    CHECK_OK(weft_mesh_destroy(mesh));
}

static void ranks_outside(weft_comm_t *comm)
{
    weft_mesh_t *mesh = create(comm, 2, (int[]){3, 1});
    if (test_rank() < 3) {
        check_axis(mesh, "dp", 1, 3);
        check_shard(mesh, 9, 3 * (size_t)test_rank(), 3);
    } else {
        check_place(mesh, "dp", -1, 3);
        check_place(mesh, "tp", -1, 1);
        check_shard(mesh, 9, 9, 0);
        CHECK(comm_along(mesh, "dp") == NULL);
        CHECK_STATUS(weft_barrier(comm_along(mesh, "dp"), NULL), WEFT_ERR_INVALID);
    }
    CHECK_OK(weft_mesh_destroy(mesh));
    CHECK_OK(weft_barrier(comm, NULL));
}

static void shapes_that_cannot_fit(weft_comm_t *comm)
{
    static const struct {
        int shape[2];
        const char *shown;
    } shapes[] = {{{4, 2}, "(4, 2)"},
                  {{-1, 2}, "(-1, 2)"},
                  {{-1, 4}, "(-1, 4)"},
                  {{0, 1}, "(0, 1)"},
                  {{-1, -1}, "(-1, -1)"},
                  {{-3, -1}, "(-3, -1)"},
                  {{3, INT_MAX}, "(3, 2147483647)"}};
    weft_mesh_t *mesh = NULL;
    for (size_t i = 0; i < TEST_COUNT(shapes); i++)
        CHECK_ERROR(weft_mesh_create(comm, 2, shapes[i].shape, names, &mesh), WEFT_ERR_INVALID,
                    shapes[i].shown, "3 ranks");
    CHECK(mesh == NULL);
    CHECK_OK(weft_barrier(comm, NULL));
}

static void bad_arguments(weft_comm_t *comm)
{
    const int shape[] = {1, 1};
    char long_name[65] = "";
    memset(long_name, 'x', 64);
    const struct {
        const char *names[2], *complaint;
    } bad[] = {{{"a", "a"}, "named 'a'"},
               {{"a", ""}, "no name"},
               {{NULL, "a"}, "no name"},
               {{"a", long_name}, "63 bytes"}};
    weft_mesh_t *mesh = NULL;
    for (size_t i = 0; i < TEST_COUNT(bad); i++)
        CHECK_ERROR(weft_mesh_create(comm, 2, shape, bad[i].names, &mesh), WEFT_ERR_INVALID,
                    bad[i].complaint);
    CHECK_ERROR(weft_mesh_create(comm, 0, shape, names, &mesh), WEFT_ERR_INVALID, "1 to 16");
    CHECK_ERROR(weft_mesh_create(comm, 17, shape, names, &mesh), WEFT_ERR_INVALID, "1 to 16");
    CHECK_STATUS(weft_mesh_create(NULL, 2, shape, names, &mesh), WEFT_ERR_INVALID);
    CHECK_STATUS(weft_mesh_create(comm, 2, NULL, names, &mesh), WEFT_ERR_INVALID);
    CHECK_STATUS(weft_mesh_create(comm, 2, shape, NULL, &mesh), WEFT_ERR_INVALID);
    CHECK_STATUS(weft_mesh_create(comm, 2, shape, names, NULL), WEFT_ERR_INVALID);

    mesh = create(comm, 2, shape);
    CHECK_ERROR(weft_mesh_coordinate(mesh, "pp", NULL, NULL), WEFT_ERR_INVALID, "'pp'", "(dp, tp)");
    CHECK_STATUS(weft_mesh_coordinate(mesh, NULL, NULL, NULL), WEFT_ERR_INVALID);
    CHECK_STATUS(weft_mesh_coordinate(NULL, "dp", NULL, NULL), WEFT_ERR_INVALID);
    CHECK_STATUS(weft_mesh_comm(mesh, "dp", NULL), WEFT_ERR_INVALID);
    CHECK_STATUS(weft_mesh_shard(mesh, "dp", 1, NULL, NULL), WEFT_ERR_INVALID);
    CHECK_OK(weft_mesh_destroy(mesh));
    CHECK_OK(weft_mesh_destroy(NULL));
}

static void ranks_that_differ(weft_comm_t *comm)
{
    bool odd = test_rank() == 2;
    const int *shape = odd ? (int[]){4, 1} : (int[]){2, 2};
    weft_mesh_t *mesh = NULL;
    CHECK_ERROR(weft_mesh_create(comm, 2, shape, names, &mesh), WEFT_ERR_MISMATCH,
                "rank 0 gave (2, 2)", "rank 2 gave (4, 1)");
    CHECK_ERROR(weft_mesh_create(comm, odd ? 1 : 2, (int[]){4, 1}, names, &mesh), WEFT_ERR_MISMATCH,
                "(4, 1)", "(4)");
    CHECK_ERROR(weft_mesh_create(comm, 2, (int[]){2, 2}, names + odd, &mesh), WEFT_ERR_MISMATCH,
                "(dp, tp)", "(tp, pp)");
    CHECK_ERROR(weft_mesh_create(comm, 2, (int[]){2, odd ? 3 : 2}, names, &mesh), WEFT_ERR_MISMATCH,
                "rank 2 gave (2, 3)");
    CHECK(mesh == NULL);
    CHECK_OK(weft_mesh_destroy(create(comm, 2, (int[]){odd ? -1 : 2, 2})));
}

static const test_case_t cases[] = {
    {"last_axis_is_fastest", .job = {6, last_axis_is_fastest}},
    {"across_hosts", .job = {6, last_axis_is_fastest, .hosts = "aaabbb"}},
    {"one_rank", .job = {1, one_rank}},
    {"empty_shards", .job = {4, empty_shards}},
    {"ranks_outside", .job = {5, ranks_outside}},
    {"shapes_that_cannot_fit", .job = {3, shapes_that_cannot_fit}},
    {"bad_arguments", .job = {1, bad_arguments}},
    {"ranks_that_differ", .job = {4, ranks_that_differ}},
};

TEST_CONFORMANCE_MAIN(cases)
