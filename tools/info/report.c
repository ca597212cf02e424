/* Prints the result of the check, for people or as JSON. */
#include "links.h"

#include <stdlib.h>
#include <string.h>

#define FORMAT_VERSION 1
#define MAX_RANKS_NAMED 8
#define CELL_BYTES 600
#define MAX_ROWS 500 /* all pairs of 32 hosts */
#define WORST_ROWS 50
#define MAX_FINDINGS_OF_A_KIND 20

static const char *const flag_names[] = {
    [FLAG_DEAD] = "dead",       [FLAG_FALLBACK] = "fallback",
    [FLAG_SLOW] = "slow",       [FLAG_STARTUP] = "startup",
    [FLAG_SETTING] = "setting", [FLAG_LOCKED_MEMORY] = "locked-memory",
    [FLAG_NONE] = "ok"};

/* ---- Text ---- */

/* What came from another host must not start a line of its own, or drive the terminal. */
static char *printable(char *text)
{
    for (char *at = text; *at; at++)
        if ((unsigned char)*at < ' ' || *at == '\x7f')
            *at = '?';
    return text;
}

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
    if (link_fault(link))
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

static void print_row(row_t *row, const int widths[COLUMNS])
{
    for (int column = 0; column < COLUMNS; column++)
        printf("  %*s", column < LATENCY ? -widths[column] : widths[column],
               printable(row->cells[column]));
    putchar('\n');
}

static int worst_first(const void *left, const void *right)
{
    const link_t *a = *(const link_t *const *)left, *b = *(const link_t *const *)right;
    if (a->status != b->status)
        return (int)a->status - (int)b->status;
    if (link_bandwidth(a) != link_bandwidth(b))
        return link_bandwidth(a) < link_bandwidth(b) ? -1 : 1;
    return (a > b) - (a < b);
}

static void print_links(const survey_t *survey)
{
    row_t row, heading = {{"rank (host)", "to rank (host)", "plugin", "devices", "latency us",
                           "MB/s there", "MB/s back", "status"}};
    size_t count = survey->links.count;
    const link_t **shown = allocate(count, sizeof(link_t *));
    int widths[COLUMNS] = {0};

    printf("\nLinks%s", survey->sampled ? " (a sample; raise --rounds for more)" : "");
    for (size_t i = 0; i < count; i++)
        shown[i] = (const link_t *)survey->links.items + i;
    if (count > MAX_ROWS) {
        printf(": the worst %d of %zu; --json has all", WORST_ROWS, count);
        qsort(shown, count, sizeof(link_t *), worst_first);
        count = WORST_ROWS;
    }
    putchar('\n');

    widen(&heading, widths);
    for (size_t i = 0; i < count; i++) {
        fill_row(survey, shown[i], &row);
        widen(&row, widths);
    }
    print_row(&heading, widths);
    for (size_t i = 0; i < count; i++) {
        fill_row(survey, shown[i], &row);
        print_row(&row, widths);
    }
    free(shown);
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
    char text[TEXT_BYTES];
    SET_TEXT(text, "%s", run->text);
    printf(": %s\n", printable(text));
}

/* Says whether there was any. */
static bool print_findings(const survey_t *survey, const char *heading, bool harmless)
{
    const finding_t *findings = survey->findings.items;
    size_t lines[FLAG_NONE] = {0};
    bool any = false;
    for (size_t i = 0, count; i < survey->findings.count; i += count) {
        count = findings_alike(survey, i);
        if (!findings[i].harmless == harmless)
            continue;
        if (!any)
            printf("\n%s\n", heading);
        any = true;
        if (lines[findings[i].flag]++ < MAX_FINDINGS_OF_A_KIND)
            print_finding(survey, &findings[i], count);
    }
    for (flag_t flag = 0; flag < FLAG_NONE; flag++)
        if (lines[flag] > MAX_FINDINGS_OF_A_KIND)
            printf("  %s: %zu more, which --json lists\n", flag_names[flag],
                   lines[flag] - MAX_FINDINGS_OF_A_KIND);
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
    if (link_fault(link))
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
