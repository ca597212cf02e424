/* Rows as a table, JSON or CSV, each printed as soon as it is measured. */
#include "bench.h"
#include "cli.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define FORMAT_VERSION 1

typedef struct row {
    const char *operation, *type, *op;
    int root; /* -1 where there is none */
    size_t bytes, count;
    double time_us, algbw, busbw; /* bandwidths in GB/s */
    double rate;                  /* millions of calls a second */
} row_t;

static row_t make_row(const call_t *call, const result_t *result)
{
    row_t row = {.operation = call->operation->name,
                 .type = call_has(call, NO_DATA) ? "" : weft_type_name(call->type),
                 .op = call_has(call, REDUCES) ? weft_op_name(call->op) : "",
                 .root = call_has(call, FROM_ROOT | TO_ROOT) ? call->root : -1,
                 .bytes = call_bytes(call),
                 .count = call->count,
                 .time_us = result->seconds * 1e6};
    int passes = call->operation->bus_passes;
    row.rate = result->interval > 0 ? 1e-6 / result->interval : 0;
    row.algbw = (double)row.bytes * row.rate * 1e-3;
    row.busbw = passes ? row.algbw * passes * (call->ranks - 1) / call->ranks : row.algbw;
    return row;
}

static const char *memory_name(const options_t *options)
{
    return options->mem_alloc ? "weft_mem_alloc" : "malloc";
}

/* The net plugins that this rank uses, as in "shm,socket". */
static void list_nets(const weft_comm_t *comm, char *list, size_t capacity)
{
    size_t used = (size_t)snprintf(list, capacity, ",");
    for (int peer = 1; peer < weft_comm_size(comm) && used < capacity; peer++) {
        char entry[64];
        snprintf(entry, sizeof entry, ",%s,", weft_comm_net(comm, peer));
        if (!strstr(list, entry))
            used += (size_t)snprintf(list + used, capacity - used, "%s", entry + 1);
    }
    list[strlen(list) - 1] = '\0';
    if (list[0])
        memmove(list, list + 1, strlen(list));
}

void report_begin(const report_t *report, const weft_comm_t *comm)
{
    const options_t *options = report->options;
    int ranks = weft_comm_size(comm);
    const char *kind = memory_kind_name(options->memory_kind);
    char nets[256];
    list_nets(comm, nets, sizeof nets);
    if (options->format == FORMAT_JSON) {
        cli_begin_json("weft-bench", FORMAT_VERSION, weft_version());
        cli_print_json_field(stdout, ",\n ", "net", nets);
        cli_print_json_field(stdout, ", ", "memory", memory_name(options));
        cli_print_json_field(stdout, ", ", "memory_kind", kind);
        printf(", \"offset\": %zu", options->offset);
        printf(", \"stream\": %s, \"in_place\": %s, \"ranks\": %d,\n \"rows\": [",
               options->on_stream ? "true" : "false", options->in_place ? "true" : "false", ranks);
    } else if (options->format == FORMAT_CSV) {
        puts("format_version,ranks,memory,in_place,operation,type,op,root,bytes,count,iterations,"
             "time_us,algbw_gb_s,busbw_gb_s,wrong,plugin,algorithm,rate_m_s,memory_kind,stream,"
             "offset");
    } else {
        printf("# weft %s, %d rank%s%s%s, %s buffers in %s memory, %s%s\n", weft_version(), ranks,
               ranks > 1 ? "s" : "", nets[0] ? " over " : "", nets, memory_name(options), kind,
               options->in_place ? "in place" : "out of place",
               options->on_stream ? ", on a stream" : "");
        printf("# %-12s %11s %11s %11s %5s %11s %7s %7s %8s %6s  %s\n", "operation", "size",
               "count", "type", "redop", "time", "algbw", "busbw", "rate", "#wrong",
               "plugin/algorithm");
        printf("# %24s %11s %29s %7s %7s %8s\n", "(B)", "(elements)", "(us)", "(GB/s)", "(GB/s)",
               "(M/s)");
    }
    fflush(stdout);
}

static const char *or_dash(const char *text)
{
    return text[0] ? text : "-";
}

static void print_table_row(const row_t *row, const result_t *result)
{
    printf("%-14s %11zu %11zu %11s %5s %11.2f %7.2f %7.2f %8.3f %6" PRIu64 "  %s%s%s\n",
           row->operation, row->bytes, row->count, or_dash(row->type), or_dash(row->op),
           row->time_us, row->algbw, row->busbw, row->rate, result->wrong, or_dash(result->plugin),
           result->algorithm[0] ? "/" : "", result->algorithm);
}

static void print_json_row(const row_t *row, const result_t *result, bool first)
{
    cli_print_json_field(stdout, first ? "\n  {" : ",\n  {", "operation", row->operation);
    cli_print_json_field(stdout, ", ", "type", row->type);
    cli_print_json_field(stdout, ", ", "op", row->op);
    printf(", \"root\": %d, \"bytes\": %zu, \"count\": %zu, \"iterations\": %ld, \"time_us\": %.4f"
           ", \"algbw_gb_s\": %.6f, \"busbw_gb_s\": %.6f, \"rate_m_s\": %.6f, \"wrong\": %" PRIu64,
           row->root, row->bytes, row->count, result->iterations, row->time_us, row->algbw,
           row->busbw, row->rate, result->wrong);
    cli_print_json_field(stdout, ", ", "plugin", result->plugin);
    cli_print_json_field(stdout, ", ", "algorithm", result->algorithm);
    putchar('}');
}

/* For a name that a plugin chose. The apostrophe keeps spreadsheets from seeing a formula. */
static void print_csv_text(const char *text)
{
    bool quoted = strpbrk(text, ",\"\r\n") != NULL;
    printf(",%s%s", quoted ? "\"" : "", strspn(text, "=+-@\t\r") ? "'" : "");
    for (; *text; text++) {
        if (*text == '"')
            putchar('"');
        putchar(*text);
    }
    if (quoted)
        putchar('"');
}

void report_row(report_t *report, const call_t *call, const result_t *result)
{
    const options_t *options = report->options;
    row_t row = make_row(call, result);
    if (options->format == FORMAT_JSON) {
        print_json_row(&row, result, report->rows == 0);
    } else if (options->format == FORMAT_CSV) {
        printf("%d,%d,%s,%d,%s,%s,%s,%d,%zu,%zu,%ld,%.4f,%.6f,%.6f,%" PRIu64, FORMAT_VERSION,
               call->ranks, memory_name(options), options->in_place, row.operation, row.type,
               row.op, row.root, row.bytes, row.count, result->iterations, row.time_us, row.algbw,
               row.busbw, result->wrong);
        print_csv_text(result->plugin);
        print_csv_text(result->algorithm);
        printf(",%.6f,%s,%d,%zu\n", row.rate, memory_kind_name(options->memory_kind),
               options->on_stream, options->offset);
    } else {
        print_table_row(&row, result);
    }
    report->rows++;
    fflush(stdout);
}

void report_end(const report_t *report, const char *error)
{
    if (report->options->format == FORMAT_JSON)
        cli_end_json("\n ]", error);
    else if (report->options->format == FORMAT_TABLE && !error)
        puts("# All results are correct.");
}
