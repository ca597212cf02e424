#include "bench.h"
#include "cli.h"

#include <ctype.h>
#include <stdint.h>

#define DEFAULT_MIN 8
#define DEFAULT_MAX (16 << 20)
#define DEFAULT_SECONDS 0.05
#define UNSET SIZE_MAX
#define MAX_OFFSET 4095

static const char help[] =
    "Usage: weft-run -n N weft-bench [OPTION...] [OPERATION...]\n"
    "Time weft's operations over a range of sizes, and check their results. Without a\n"
    "launcher, it starts two ranks on this host.\n"
    "\n"
    "Operations: allreduce (the default), allgather, reduce_scatter, alltoall, broadcast,\n"
    "reduce, gather, scatter, barrier, pingpong, put, get, put_signal, gin, or all.\n"
    "\n"
    "  -b, --min SIZE       the first size, such as 8, 64K or 1G (default: 8)\n"
    "  -e, --max SIZE       the last size (default: 16M)\n"
    "  -f, --factor N       each size is N times the one before (default: 2)\n"
    "  -s, --sizes LIST     these sizes instead of a range, such as 8,64K,1G\n"
    "  -d, --type LIST      float32 (the default), bfloat16, int64, ... or all\n"
    "  -o, --op LIST        sum (the default), prod, min, max, avg, band, bor, bxor or all\n"
    "  -r, --root RANK      the root, where there is one (default: 0)\n"
    "      --in-place       use one buffer for input and output\n"
    "      --offset BYTES   start the buffers this far into their allocations\n"
    "      --mem-alloc      take buffers from weft_mem_alloc, which is the default if\n"
    "                       all operations are one-sided\n"
    "      --malloc         take them from malloc, which is the default otherwise\n"
    "      --memory KIND    host (the default), or cuda or hip: the ranks of a host take\n"
    "                       its GPUs in turn\n"
    "      --stream         order the calls on a stream of the GPU\n"
    "  -t, --time TIME      how long to time each row (default: 50ms)\n"
    "  -n, --iterations N   time exactly N calls instead\n"
    "      --json           print JSON instead of a table\n"
    "      --csv            print CSV instead of a table\n"
    "  -h, --help           show this help\n"
    "  -V, --version        show the version\n"
    "\n"
    "A size is that of the larger buffer, in bytes; K, M and G are powers of 1024.\n"
    "Exit code: 0 on success, 1 if a call fails or a result is wrong, 2 for bad usage.\n"
    "\n"
    "Example: weft-run -n 4 weft-bench allreduce allgather --max 1G --type bfloat16\n";

typedef struct range {
    size_t min, max, factor;
} range_t;

static const char *operation_name(int index)
{
    return operation_at(index) ? operation_at(index)->name : NULL;
}

static const char *op_name(int index)
{
    return index <= WEFT_BXOR ? weft_op_name((weft_op_t)index) : NULL;
}

static const char *memory_choice(int index)
{
    return WEFT_MEMORY_HOST + index <= WEFT_MEMORY_HIP
               ? memory_kind_name((weft_memory_t)(WEFT_MEMORY_HOST + index))
               : NULL;
}

static void expand_range(options_t *options, range_t range)
{
    if (options->sizes.count) {
        if (range.min != UNSET || range.max != UNSET || range.factor != UNSET)
            cli_usage_error("give either a list of sizes or --min, --max and --factor, not both");
        return;
    }
    if (range.min == UNSET)
        range.min = range.max < DEFAULT_MIN ? range.max : DEFAULT_MIN;
    if (range.max == UNSET)
        range.max = range.min > DEFAULT_MAX ? range.min : DEFAULT_MAX;
    if (range.factor == UNSET)
        range.factor = 2;
    if (range.min > range.max)
        cli_usage_error("--min (%zu bytes) is above --max (%zu bytes)", range.min, range.max);
    for (size_t size = range.min; size < range.max; size = size ? size * range.factor : 1)
        options->sizes.at[options->sizes.count++] = size;
    options->sizes.at[options->sizes.count++] = range.max;
}

static void set_format(options_t *options, format_t format)
{
    if (options->format != FORMAT_TABLE && options->format != format)
        cli_usage_error("give either --json or --csv, not both");
    options->format = format;
}

/* Pairs that are not defined are left out, unless that leaves nothing. */
static void require_a_valid_reduction(const options_t *options)
{
    for (int t = 0; t < options->types.count; t++)
        for (int o = 0; o < options->ops.count; o++)
            if (reduction_is_valid(options->types.at[t], options->ops.at[o]))
                return;
    cli_usage_error("the operator %s is not defined on %s", op_name(options->ops.at[0]),
                    type_name(options->types.at[0]));
}

static bool are_all_one_sided(const choices_t *operations)
{
    for (int i = 0; i < operations->count; i++)
        if (!operation_at(operations->at[i])->stream)
            return false;
    return true;
}

static void settle_memory(options_t *options)
{
    bool on_gpu = options->memory_kind != WEFT_MEMORY_HOST;
    if (options->on_stream && !on_gpu)
        cli_usage_error("--stream needs --memory cuda or --memory hip");
    if (!options->memory_chosen)
        options->mem_alloc = on_gpu || are_all_one_sided(&options->operations);
    else if (on_gpu && !options->mem_alloc)
        cli_usage_error("--malloc gives host memory; leave it out to use a GPU's");
}

static void apply_option(options_t *options, range_t *range, int option)
{
    switch (option) {
    case 'b':
        range->min = cli_size("--min", optarg);
        break;
    case 'e':
        range->max = cli_size("--max", optarg);
        break;
    case 'f':
        range->factor = (size_t)cli_integer("--factor", optarg, 2, 4096);
        break;
    case 's':
        add_sizes(&options->sizes, optarg);
        break;
    case 'd':
        add_choices(&options->types, "type", optarg, type_name);
        break;
    case 'o':
        add_choices(&options->ops, "operator", optarg, op_name);
        break;
    case 'r':
        options->root = (int)cli_integer("--root", optarg, 0, WEFT_MAX_RANKS - 1);
        break;
    case 't':
        options->seconds = cli_seconds("--time", optarg);
        break;
    case 'n':
        options->iterations = cli_integer("--iterations", optarg, 1, 1000000000);
        break;
    case 'O':
        options->offset = (size_t)cli_integer("--offset", optarg, 0, MAX_OFFSET);
        break;
    case 'p':
        options->in_place = true;
        break;
    case 'k':
        options->memory_kind =
            WEFT_MEMORY_HOST + cli_choice("kind of memory", optarg, memory_choice);
        break;
    case 'S':
        options->on_stream = true;
        break;
    case 'm':
    case 'M':
        if (options->memory_chosen && options->mem_alloc != (option == 'm'))
            cli_usage_error("give either --mem-alloc or --malloc, not both");
        options->mem_alloc = option == 'm';
        options->memory_chosen = true;
        break;
    default:
        set_format(options, option == 'j' ? FORMAT_JSON : FORMAT_CSV);
    }
}

void options_parse(int argc, char **argv, options_t *options)
{
    static const struct option table[] = {{"min", required_argument, NULL, 'b'},
                                          {"max", required_argument, NULL, 'e'},
                                          {"factor", required_argument, NULL, 'f'},
                                          {"sizes", required_argument, NULL, 's'},
                                          {"type", required_argument, NULL, 'd'},
                                          {"op", required_argument, NULL, 'o'},
                                          {"root", required_argument, NULL, 'r'},
                                          {"time", required_argument, NULL, 't'},
                                          {"iterations", required_argument, NULL, 'n'},
                                          {"in-place", no_argument, NULL, 'p'},
                                          {"offset", required_argument, NULL, 'O'},
                                          {"mem-alloc", no_argument, NULL, 'm'},
                                          {"malloc", no_argument, NULL, 'M'},
                                          {"memory", required_argument, NULL, 'k'},
                                          {"stream", no_argument, NULL, 'S'},
                                          {"json", no_argument, NULL, 'j'},
                                          {"csv", no_argument, NULL, 'c'},
                                          CLI_STANDARD_OPTIONS};
    *options = (options_t){.seconds = DEFAULT_SECONDS, .memory_kind = WEFT_MEMORY_HOST};
    range_t range = {UNSET, UNSET, UNSET};
    for (int option;
         (option = cli_next_option(argc, argv, "b:e:f:s:d:o:r:t:n:hV", table, help)) != -1;)
        apply_option(options, &range, option);
    for (int i = optind; i < argc; i++) {
        if (isdigit((unsigned char)argv[i][0]))
            add_sizes(&options->sizes, argv[i]);
        else
            add_choices(&options->operations, "operation", argv[i], operation_name);
    }

    if (!options->operations.count)
        choose(&options->operations, 0);
    settle_memory(options);
    if (!options->types.count)
        choose(&options->types, WEFT_FLOAT32);
    if (!options->ops.count)
        choose(&options->ops, WEFT_SUM);
    require_a_valid_reduction(options);
    expand_range(options, range);
}
