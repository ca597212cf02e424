/* Decides what is wrong with the links. */
#include "links.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* The yardstick is the figure that a tenth of the measurements beat. The median would miss a slow
 * host among a few, and the very best would be a lucky one among many. */
#define BEST_PART 10
#define BANDWIDTH_SHARE 0.6 /* a link that has lost half its lanes or rails is clearly below */
#define LATENCY_FACTOR 10

finding_t *finding_add(array_t *findings, flag_t flag, int rank, const char *format, ...)
{
    finding_t *finding = array_grow(findings, 1);
    *finding = (finding_t){flag, .rank = rank, .peer = -1};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(finding->text, sizeof(finding->text), format, arguments);
    va_end(arguments);
    return finding;
}

double link_latency(const link_t *link)
{
    return fmin(link->ends[0].latency, link->ends[1].latency);
}

double link_bandwidth(const link_t *link)
{
    return fmin(link->ends[0].bandwidth, link->ends[1].bandwidth);
}

const link_end_t *link_fault(const link_t *link)
{
    const link_end_t *end = &link->ends[link->ends[1].is_refusal || !link->ends[0].error[0]];
    return end->error[0] ? end : NULL;
}

static int by_value(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Replaces the limits that the user has not given. */
static void derive_limits(const survey_t *survey, options_t *limits)
{
    array_t latencies = {sizeof(double)}, bandwidths = {sizeof(double)};
    const link_t *links = survey->links.items;
    for (size_t i = 0; i < survey->links.count; i++) {
        for (int side = 0; side < 2 && !link_fault(&links[i]); side++) {
            *(double *)array_grow(&latencies, 1) = link_latency(&links[i]);
            *(double *)array_grow(&bandwidths, 1) = links[i].ends[side].bandwidth;
        }
    }
    array_sort(&latencies, by_value);
    array_sort(&bandwidths, by_value);
    size_t count = latencies.count, best = count / BEST_PART;
    if (count && limits->max_latency < 0)
        limits->max_latency =
            fmax(LATENCY_FACTOR * ((double *)latencies.items)[best], SCHEDULER_SECONDS);
    if (count && limits->min_bandwidth < 0)
        limits->min_bandwidth = BANDWIDTH_SHARE * ((double *)bandwidths.items)[count - 1 - best];
    array_clear(&latencies);
    array_clear(&bandwidths);
}

static void judge_link(link_t *link, const options_t *limits, array_t *findings)
{
    const link_end_t *ends = link->ends;
    const char *used = ends[0].plugin;
    const char *best = ends[strcmp(ends[0].first_choice, used) == 0].first_choice;
    const link_end_t *fault = link_fault(link);
    const link_end_t *slower = &ends[ends[1].bandwidth < ends[0].bandwidth];
    int rank = ends[0].rank;
    size_t first = findings->count;

    if (fault && fault->is_refusal) {
        finding_add(findings, FLAG_STARTUP, rank,
                    "the two could not start a job of their own beside that of the check: %s",
                    fault->error);
    } else if (fault) {
        finding_add(findings, FLAG_DEAD, rank, "%s", fault->error);
    } else {
        if (strcmp(best, used) != 0)
            finding_add(findings, FLAG_FALLBACK, rank,
                        "%s could not connect them, so they use the slower %s; check again with "
                        "WEFT_NET=%s to see why",
                        best, used, best);
        if (slower->bandwidth < limits->min_bandwidth)
            finding_add(findings, FLAG_SLOW, rank,
                        "the bandwidth is %.2f MB/s towards rank %d, below %.2f MB/s",
                        slower->bandwidth / 1e6, slower->peer, limits->min_bandwidth / 1e6);
        if (link_latency(link) > limits->max_latency)
            finding_add(findings, FLAG_SLOW, rank, "the latency is %.1f us, above %.1f us",
                        link_latency(link) * 1e6, limits->max_latency * 1e6);
    }
    finding_t *all = findings->items;
    for (size_t i = first; i < findings->count; i++)
        all[i].peer = ends[1].rank;
    link->status = first < findings->count ? all[first].flag : FLAG_NONE;
}

void judge_links(const options_t *options, survey_t *survey, array_t *findings)
{
    options_t limits = *options;
    array_t unwanted = {sizeof(finding_t)};
    derive_limits(survey, &limits);
    for (size_t i = 0; i < survey->links.count; i++) {
        judge_link((link_t *)survey->links.items + i, &limits, findings ? findings : &unwanted);
        unwanted.count = 0;
    }
    array_clear(&unwanted);
}

typedef struct suspect {
    int first_host;
    bool has_link, has_two_hosts, is_cleared;
} suspect_t;

static bool is_guilty(const suspect_t *suspect)
{
    return suspect->has_two_hosts && !suspect->is_cleared;
}

/* Blames each rank whose links, to two hosts or more, all have `flag` or a worse one, unless that
 * is so of the whole cluster. */
static void blame_ranks(survey_t *survey, flag_t flag, const char *verdict)
{
    suspect_t *suspects = allocate((size_t)survey->ranks + 1, sizeof(*suspects));
    bool any_is_better = false;
    for (size_t i = 0; i < survey->links.count; i++) {
        const link_t *link = (const link_t *)survey->links.items + i;
        if (link->status < flag || link->status == FLAG_STARTUP)
            continue;
        any_is_better |= link->status > flag;
        for (const link_end_t *end = link->ends; end < link->ends + 2; end++) {
            suspect_t *suspect = &suspects[end->rank];
            int host = survey->host_of[end->peer];
            suspect->first_host = suspect->has_link ? suspect->first_host : host;
            suspect->has_link = true;
            suspect->has_two_hosts |= host != suspect->first_host;
            suspect->is_cleared |= link->status > flag;
        }
    }
    for (size_t i = 0; any_is_better && i < survey->findings.count; i++) {
        finding_t *finding = (finding_t *)survey->findings.items + i;
        if (finding->flag == flag && finding->peer >= 0)
            finding->is_symptom =
                is_guilty(&suspects[finding->rank]) || is_guilty(&suspects[finding->peer]);
    }
    for (int rank = 0; any_is_better && rank < survey->ranks; rank++)
        if (is_guilty(&suspects[rank]))
            finding_add(&survey->findings, flag, rank, "%s", verdict);
    free(suspects);
}

static int by_ranks(const void *left, const void *right)
{
    const link_end_t *a = ((const link_t *)left)->ends, *b = ((const link_t *)right)->ends;
    return a->rank != b->rank ? a->rank - b->rank : a->peer - b->peer;
}

/* Those of links by their ranks, and the others with their like. */
static int by_gravity(const void *left, const void *right)
{
    const finding_t *a = left, *b = right;
    int text = strcmp(a->text, b->text);
    const int keys[] = {(int)a->flag - (int)b->flag,
                        (a->peer >= 0) - (b->peer >= 0),
                        a->is_symptom - b->is_symptom,
                        a->peer < 0 ? text : 0,
                        a->rank - b->rank,
                        a->peer - b->peer};
    for (size_t i = 0; i < CLI_LENGTH(keys); i++)
        if (keys[i])
            return keys[i];
    return text;
}

size_t findings_alike(const survey_t *survey, size_t first)
{
    const finding_t *run = (const finding_t *)survey->findings.items + first;
    size_t count = 1;
    while (first + count < survey->findings.count && run->peer < 0 && run[count].peer < 0 &&
           strcmp(run[count].text, run->text) == 0)
        count++;
    return count;
}

int judge(const options_t *options, survey_t *survey)
{
    judge_links(options, survey, &survey->findings);
    blame_ranks(survey, FLAG_DEAD,
                "every link that was tried from here is dead, unlike others; check the NIC, its "
                "cable, its switch port and the host's firewall");
    blame_ranks(survey, FLAG_FALLBACK,
                "every working link from here falls back, unlike others; check the NIC, its "
                "address and its switch port");
    blame_ranks(survey, FLAG_SLOW,
                "every working link from here is slow, unlike others; check the NIC's speed and "
                "PCIe width, its cable, and what else runs on the host");
    array_sort(&survey->links, by_ranks);
    array_sort(&survey->findings, by_gravity);

    const finding_t *findings = survey->findings.items;
    for (size_t i = 0; i < survey->findings.count; i++)
        if (!findings[i].harmless)
            return findings[i].flag == FLAG_DEAD ? EXIT_DEAD_LINK : EXIT_PROBLEM;
    return EXIT_SUCCESS;
}
