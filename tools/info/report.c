/* Prints the result of the check, for people or as JSON. */
#include "links.h"

#include <string.h>

#define FORMAT_VERSION 1
#define MAX_RANKS_NAMED 8
#define CELL_BYTES 600

static const char *const flag_names[] = {
    [FLAG_DEAD] = "dead",       [FLAG_FALLBACK] = "fallback",
    [FLAG_SLOW] = "slow",       [FLAG_STARTUP] = "startup",
    [FLAG_SETTING] = "setting", [FLAG_LOCKED_MEMORY] = "locked-memory",
    [FLAG_NONE] = "ok"};

/* ---- Text ---- */

enum {
    FROM,
    TO,
    PLUGIN,
    DEVICES,
    LATENCY,
    THERE,
    BACK,
    STATUS,
    COLUMNS
};

typedef struct row {
    char cells[COLUMNS][CELL_BYTES];
} row_t;

static void fill_row(const survey_t *survey, const link_t *link, row_t *row)
{
    const link_end_t *ends = link->ends;
    *row = (row_t){{"", "", "-", "-", "-", "-", "-"}};
    for (int side = 0; side < 2; side++)
        SET_TEXT(row->cells[FROM + side], "%d (%s)", ends[side].rank,
                 survey->host_names[ends[side].rank]);
    SET_TEXT(row->cells[STATUS], "%s", flag_names[link->status]);
    if (ends->plugin[0])
        SET_TEXT(row->cells[PLUGIN], "%s", ends->plugin);
    if (link->status == FLAG_DEAD)
        return;
    bool alike = strcmp(ends[0].devices, ends[1].devices) == 0;
    SET_TEXT(row->cells[DEVICES], "%s%s%s", ends[0].devices, alike ? "" : " - ",
             alike ? "" : ends[1].devices);
    SET_TEXT(row->cells[LATENCY], "%.1f", link_latency(link) * 1e6);
    for (int side = 0; side < 2; side++)
        SET_TEXT(row->cells[THERE + side], "%.1f", ends[side].bandwidth / 1e6);
}

static void widen(const row_t *row, int widths[COLUMNS])
{
    for (int column = 0; column < STATUS; column++) {
        int width = (int)strlen(row->cells[column]);
        widths[column] = width > widths[column] ? width : widths[column];
    }
}

static void print_row(const row_t *row, const int widths[COLUMNS])
{
    for (int column = 0; column < COLUMNS; column++)
        printf("  %*s", column < LATENCY ? -widths[column] : widths[column], row->cells[column]);
    putchar('\n');
}

static void print_links(const survey_t *survey)
{
    static const row_t heading = {{"rank (host)", "to rank (host)", "plugin", "devices",
                                   "latency us", "MB/s there", "MB/s back", "status"}};
    const link_t *links = survey->links.items;
    int widths[COLUMNS] = {0};
    row_t row;

    widen(&heading, widths);
    for (size_t i = 0; i < survey->links.count; i++) {
        fill_row(survey, &links[i], &row);
        widen(&row, widths);
    }
    printf("\nLinks%s\n", survey->sampled ? " (a sample; raise --rounds for more)" : "");
    print_row(&heading, widths);
    for (size_t i = 0; i < survey->links.count; i++) {
        fill_row(survey, &links[i], &row);
        print_row(&row, widths);
    }
}

static void print_finding(const survey_t *survey, const finding_t *run, size_t count)
{
    printf("  %s: ", flag_names[run->flag]);
    if (count > 1 && count == (size_t)survey->ranks) {
        printf("all ranks");
    } else {
        for (size_t i = 0; i < count && i < MAX_RANKS_NAMED; i++)
            printf("%s%d (%s)",
                   i           ? ", "
                   : count > 1 ? "ranks "
                               : "rank ",
                   run[i].rank, survey->host_names[run[i].rank]);
        if (count > MAX_RANKS_NAMED)
            printf(" and %zu more", count - MAX_RANKS_NAMED);
    }
    if (run->peer >= 0)
        printf(" to rank %d (%s)", run->peer, survey->host_names[run->peer]);
    printf(": %s\n", run->text);
}

/* Says whether there was any. */
static bool print_findings(const survey_t *survey, const char *heading, bool harmless)
{
    const finding_t *findings = survey->findings.items;
    bool any = false;
    for (size_t i = 0, count; i < survey->findings.count; i += count) {
        count = findings_alike(survey, i);
        if (!findings[i].harmless == harmless)
            continue;
        if (!any)
            printf("\n%s\n", heading);
        any = true;
        print_finding(survey, &findings[i], count);
    }
    return any;
}

void report_text(const survey_t *survey, const char *error)
{
    if (!survey->ranks)
        return;
    printf("weft %s: %d rank%s on %d host%s\n", weft_version(), survey->ranks,
           survey->ranks == 1 ? "" : "s", survey->hosts, survey->hosts == 1 ? "" : "s");
    if (survey->links.count)
        print_links(survey);
    else if (survey->hosts == 1)
        puts("\nLinks: none. Start it on several hosts, with the launcher of your jobs.");
    print_findings(survey, "Notes", true);
    if (!print_findings(survey, "Problems", false) && !error)
        puts("\nProblems: none");
}

/* ---- JSON ---- */

static void print_json_rank(const survey_t *survey, const char *before, int rank)
{
    printf("%s{\"rank\": %d", before, rank);
    cli_print_json_field(stdout, ", ", "host", survey->host_names[rank]);
}

static void print_json_figure(const link_t *link, const char *key, double figure)
{
    if (link->status == FLAG_DEAD)
        printf(", \"%s\": null", key);
    else
        printf(", \"%s\": %.3f", key, figure);
}

static void print_json_link(const survey_t *survey, const link_t *link)
{
    cli_print_json_field(stdout, "{", "status", flag_names[link->status]);
    cli_print_json_field(stdout, ", ", "plugin", link->ends->plugin);
    print_json_figure(link, "latency_us", link_latency(link) * 1e6);
    for (int side = 0; side < 2; side++) {
        const link_end_t *end = &link->ends[side];
        print_json_rank(survey, side ? ", " : ", \"ends\": [", end->rank);
        cli_print_json_field(stdout, ", ", "devices", end->devices);
        print_json_figure(link, "sent_bytes_per_second", end->bandwidth);
        putchar('}');
    }
    fputs("]}", stdout);
}

static void print_json_finding(const survey_t *survey, const finding_t *run, size_t count)
{
    cli_print_json_field(stdout, "{", "kind", flag_names[run->flag]);
    printf(", \"problem\": %s", run->harmless ? "false" : "true");
    cli_print_json_field(stdout, ", ", "message", run->text);
    for (size_t i = 0; i < count; i++)
        print_json_rank(survey, i ? "}, " : ", \"ranks\": [", run[i].rank);
    if (run->peer >= 0)
        print_json_rank(survey, "}, ", run->peer);
    fputs("}]}", stdout);
}

void report_json(const survey_t *survey, const char *error)
{
    cli_begin_json("weft-info-links", FORMAT_VERSION, weft_version());
    printf(", \"ranks\": %d, \"hosts\": %d, \"sampled\": %s,\n \"links\": [", survey->ranks,
           survey->hosts, survey->sampled ? "true" : "false");
    for (size_t i = 0; i < survey->links.count; i++) {
        fputs(i ? ",\n  " : "\n  ", stdout);
        print_json_link(survey, (const link_t *)survey->links.items + i);
    }
    fputs("\n ],\n \"findings\": [", stdout);
    for (size_t i = 0, count; i < survey->findings.count; i += count) {
        count = findings_alike(survey, i);
        fputs(i ? ",\n  " : "\n  ", stdout);
        print_json_finding(survey, (const finding_t *)survey->findings.items + i, count);
    }
    cli_end_json("\n ]", error);
}
