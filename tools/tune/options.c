#include "cli.h"
#include "tune.h"

#include <ctype.h>
#include <stdlib.h>

#define DEFAULT_MAX (16 << 20)
#define DEFAULT_SECONDS 60
#define UNSET SIZE_MAX

static const char help[] =
    "Usage: weft-run -n N weft-tune [OPTION...] [OPERATION...]\n"
    "Time the algorithms and chunk sizes of weft's collectives on this job's layout, and\n"
    "write a table of those that clearly beat the model's choice. Start it as you start the\n"
    "real job, under any launcher. A job uses the table that WEFT_TABLE_FILE names.\n"
    "\n"
    "Operations: allreduce, allgather, reduce_scatter, alltoall, broadcast, reduce, gather,\n"
    "scatter, barrier, or all (the default).\n"
    "\n"
    "  -o, --output FILE    the CSV table, on rank 0's host (default: weft-table.csv). If it\n"
    "                       exists, its other rows stay, and it is copied before any goes\n"
    "  -b, --min SIZE       leave out smaller sizes of 8, 64, 256, 1K, 4K, ...\n"
    "  -e, --max SIZE       the last size (default: 16M)\n"
    "  -s, --sizes LIST     these sizes instead, such as 8,64K,1G\n"
    "  -d, --type LIST      of reductions: float32 (the default), bfloat16, int64, ... One\n"
    "                       type stands for all of its width\n"
    "      --mem-alloc      take buffers from weft_mem_alloc instead of malloc\n"
    "  -t, --time TIME      how long to take in all (default: 60s); slow calls need more\n"
    "  -h, --help           show this help\n"
    "  -V, --version        show the version\n"
    "\n"
    "A size is that of the larger buffer, in bytes; K, M and G are powers of 1024.\n"
    "Exit code: 0 on success, 1 if a call fails, a result is wrong or the table cannot be\n"
    "written, 2 for bad usage.\n"
    "\n"
    "Example: weft-run -n 4 weft-tune allreduce --type float32,bfloat16 -o table.csv\n";

/* The collectives come first among weft-bench's operations. */
static const char *collective_name(int index)
{
    const operation_t *operation = operation_at(index);
    return operation && !(operation->traits & BETWEEN_TWO) ? operation->name : NULL;
}

static int compare_sizes(const void *a, const void *b)
{
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

static void expand_range(sizes_t *sizes, size_t min, size_t max)
{
    if (sizes->count) {
        if (min != UNSET || max != UNSET)
            cli_usage_error("give either a list of sizes or --min and --max, not both");
        qsort(sizes->at, (size_t)sizes->count, sizeof sizes->at[0], compare_sizes);
        return;
    }
    if (min == UNSET)
        min = 0;
    if (max == UNSET)
        max = min > DEFAULT_MAX ? min : DEFAULT_MAX;
    if (min > max)
        cli_usage_error("--min (%zu bytes) is above --max (%zu bytes)", min, max);
    for (size_t size = 8; size < max; size *= size < 64 ? 8 : 4)
        if (size >= min)
            sizes->at[sizes->count++] = size;
    sizes->at[sizes->count++] = max;
}

void request_parse(int argc, char **argv, request_t *request)
{
    static const struct option table[] = {
        {"output", required_argument, NULL, 'o'}, {"min", required_argument, NULL, 'b'},
        {"max", required_argument, NULL, 'e'},    {"sizes", required_argument, NULL, 's'},
        {"type", required_argument, NULL, 'd'},   {"mem-alloc", no_argument, NULL, 'm'},
        {"time", required_argument, NULL, 't'},   CLI_STANDARD_OPTIONS};
    *request = (request_t){.seconds = DEFAULT_SECONDS, .path = "weft-table.csv"};
    size_t min = UNSET, max = UNSET;
    for (int option; (option = cli_next_option(argc, argv, "o:b:e:s:d:t:hV", table, help)) != -1;) {
        switch (option) {
        case 'o':
            request->path = optarg;
            break;
        case 'b':
            min = cli_size("--min", optarg);
            break;
        case 'e':
            max = cli_size("--max", optarg);
            break;
        case 's':
            add_sizes(&request->sizes, optarg);
            break;
        case 'd':
            add_choices(&request->types, "type", optarg, type_name);
            break;
        case 't':
            request->seconds = cli_seconds("--time", optarg);
            break;
        default:
            request->mem_alloc = true;
        }
    }
    for (int i = optind; i < argc; i++) {
        if (isdigit((unsigned char)argv[i][0]))
            add_sizes(&request->sizes, argv[i]);
        else
            add_choices(&request->operations, "operation", argv[i], collective_name);
    }

    if (!*request->path)
        cli_usage_error("--output needs the name of a file");
    if (!request->operations.count)
        add_choices(&request->operations, "operation", "all", collective_name);
    if (!request->types.count)
        choose(&request->types, WEFT_FLOAT32);
    expand_range(&request->sizes, min, max);
}
