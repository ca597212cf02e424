/* weft-bench. A row is one operation, type, operator and size. weft-tune shares all that comes
 * before "Options". */
#ifndef WEFT_TOOLS_BENCH_H
#define WEFT_TOOLS_BENCH_H

#include <limits.h>
#include <stdbool.h>
#include <weft/weft.h>

#define MAX_CHOICES 32
#define MAX_SIZES 1024

#define TRY(expression)                      \
    do {                                     \
        weft_status_t status = (expression); \
        if (status != WEFT_OK)               \
            return status;                   \
    } while (0)

typedef struct call call_t;

/* ---- GPUs ---- */

typedef struct gpu {
    weft_opts_t opts; /* the kind of memory, and the stream if there is one */
    char *mirror;     /* host memory as large as a buffer, for filling and checking it */
    int (*stream_synchronize)(void *stream);
    int (*stream_destroy)(void *stream);
    char error[256];
} gpu_t;

/* "host", "cuda" or "hip". */
const char *memory_kind_name(weft_memory_t memory);
/* Makes a device current: the host's ranks take them in turn, by `place`. */
bool gpu_open(gpu_t *gpu, weft_memory_t memory, int place, bool with_stream);
void gpu_close(gpu_t *gpu);
/* Waits for the stream, if there is one, and says how its calls went. */
weft_status_t gpu_finish(const call_t *call);
/* Between any two kinds of memory. */
weft_status_t gpu_copy(weft_comm_t *comm, void *to, const void *from, size_t bytes);

/* ---- Operations ---- */

typedef struct operation operation_t;
typedef struct one_sided one_sided_t;

struct call {
    const operation_t *operation;
    weft_comm_t *comm;
    int rank, ranks, root;
    weft_type_t type;
    weft_op_t op;
    size_t count; /* elements in one block */
    char *send, *recv;
    one_sided_t *one_sided; /* if the operation has a `stream` */
    gpu_t *gpu;             /* NULL for host memory, as is the next */
    const weft_opts_t *opts;
};

enum {
    SENDS_BLOCKS = 1,    /* the input has a block for each rank */
    RECEIVES_BLOCKS = 2, /* the output has a block from each rank */
    REDUCES = 4,
    FROM_ROOT = 8, /* only the root has an input */
    TO_ROOT = 16,  /* only the root has an output */
    ONE_BUFFER = 32,
    ROUND_TRIP = 64, /* between the root and its partner, the rank before it */
    TO_PARTNER = 128,
    BETWEEN_TWO = ROUND_TRIP | TO_PARTNER,
    NO_DATA = 256,
    THROUGH_RINGS = 512
};

struct operation {
    const char *name;
    weft_status_t (*run)(const call_t *call);
    unsigned traits;
    int bus_passes; /* busbw is algbw * bus_passes * (ranks - 1) / ranks; 0: algbw itself */
    /* Of a one-sided operation: makes many without waiting, and then completes them. */
    weft_status_t (*stream)(const call_t *call, long count);
};

/* NULL past the last. */
const operation_t *operation_at(int index);

static inline bool call_has(const call_t *call, unsigned traits)
{
    return (call->operation->traits & traits) != 0;
}

/* Sets `count` to the most that fits in `bytes`: at least one element, unless `bytes` is 0. */
void call_set_size(call_t *call, size_t bytes);
/* The size of the larger buffer. */
size_t call_bytes(const call_t *call);
/* Each buffer holds call_bytes(). In place, only `output` is used. */
void call_place(call_t *call, char *input, char *output, bool in_place);
/* Writes the input, and over the output something that is never a right result. */
weft_status_t call_prepare(const call_t *call);
/* Adds to `*wrong`. */
weft_status_t call_count_wrong(const call_t *call, uint64_t *wrong);
int call_partner(const call_t *call);

/* ---- One-sided operations ---- */

/* Collective. Makes windows of `bytes` over the placed buffers. Close whatever it returns. */
weft_status_t one_sided_open(call_t *call, size_t bytes);
void one_sided_close(call_t *call);
const char *one_sided_plugin(const call_t *call, int peer);
/* Completes this rank's operations. */
weft_status_t one_sided_finish(const call_t *call);

weft_status_t run_stream_of_one(const call_t *call);
weft_status_t run_signalled_round_trip(const call_t *call);
weft_status_t stream_puts(const call_t *call, long count);
weft_status_t stream_signalled_puts(const call_t *call, long count);
weft_status_t stream_gets(const call_t *call, long count);

/* ---- Values ---- */

#define PATTERN_LENGTH 4093 /* a prime, so that a misplaced chunk shows */

/* Elements that repeat without end. */
typedef struct pattern {
    size_t width;
    unsigned char bytes[PATTERN_LENGTH * sizeof(uint64_t)];
} pattern_t;

bool reduction_is_valid(weft_type_t type, weft_op_t op);
void pattern_of_input(pattern_t *pattern, const call_t *call, int rank);
void pattern_of_reduction(pattern_t *pattern, const call_t *call);
void pattern_write(const pattern_t *pattern, char *buffer, size_t count);
/* Compares `buffer` with the `count` elements from `first` on. */
size_t pattern_count_wrong(const pattern_t *pattern, size_t first, const char *buffer,
                           size_t count);

/* ---- This host ---- */

typedef struct host {
    char name[HOST_NAME_MAX + 1];
    int ranks, place; /* the ranks on it, and which of them this one is */
} host_t;

/* Collective. */
weft_status_t host_find(weft_comm_t *comm, host_t *host);
/* Whether each of its ranks can have `bytes`. If not, `error` says so. */
bool host_has_room(const host_t *host, double bytes, char *error, size_t capacity);

/* ---- Lists on a command line ---- */

typedef struct choices {
    int count;
    int at[MAX_CHOICES];
} choices_t;

typedef struct sizes {
    int count;
    size_t at[MAX_SIZES];
} sizes_t;

/* NULL past the last. */
const char *type_name(int index);
/* Adds the index, unless it is there already. */
void choose(choices_t *choices, int index);
/* These two exit on bad usage. `name` is as for cli_choice. */
void add_choices(choices_t *choices, const char *what, const char *text,
                 const char *(*name)(int index));
void add_sizes(sizes_t *sizes, const char *text);

/* ---- Options ---- */

typedef enum format {
    FORMAT_TABLE,
    FORMAT_JSON,
    FORMAT_CSV
} format_t;

typedef struct options {
    choices_t operations, types, ops;
    sizes_t sizes;
    long iterations; /* 0: as many as fill `seconds` */
    double seconds;
    int root;
    bool in_place;
    size_t offset; /* of the buffers in their allocations */
    bool mem_alloc, memory_chosen;
    weft_memory_t memory_kind;
    bool on_stream;
    format_t format;
} options_t;

/* Exits on bad usage. */
void options_parse(int argc, char **argv, options_t *options);

/* ---- Results ---- */

typedef struct result {
    double seconds;  /* for one call, on the slowest rank */
    double interval; /* from one call to the next in a stream; else the same */
    long iterations;
    uint64_t wrong; /* elements, on all ranks */
    const char *plugin, *algorithm;
} result_t;

/* Collective. */
weft_status_t measure(const call_t *call, const options_t *options, result_t *result);

typedef struct report {
    const options_t *options;
    int rows;
} report_t;

void report_begin(const report_t *report, const weft_comm_t *comm);
void report_row(report_t *report, const call_t *call, const result_t *result);
/* `error` is NULL if all went well. */
void report_end(const report_t *report, const char *error);

#endif
