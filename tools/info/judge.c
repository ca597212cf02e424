/* Decides what is wrong with the links. */
#include "links.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* The yardstick is the figure that a tenth of the measurements beat. The median would miss a slow
 * host among a few, and the very best would be a lucky one among many. */
#define BEST_PART 10
#define BANDWIDTH_SHARE 0.5
#define LATENCY_FACTOR 10
#define SCHEDULER_SECONDS 1e-3 /* a rank that shares its core is this late on a sound link */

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

static const char *link_error(const link_t *link)
{
    return link->ends[0].error[0] ? link->ends[0].error : link->ends[1].error;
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
        for (int side = 0; side < 2 && !link_error(&links[i])[0]; side++) {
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
    double bandwidth = fmin(ends[0].bandwidth, ends[1].bandwidth);
    int rank = ends[0].rank;
    size_t first = findings->count;

    if (link_error(link)[0]) {
        finding_add(findings, FLAG_DEAD, rank, "as ranks 0 and 1 of a job of their own: %s",
                    link_error(link));
    } else {
        if (strcmp(best, used) != 0)
            finding_add(findings, FLAG_FALLBACK, rank,
                        "%s could not connect them, so they use the slower %s; check again with "
                        "WEFT_NET=%s to see why",
                        best, used, best);
        if (bandwidth < limits->min_bandwidth)
            finding_add(findings, FLAG_SLOW, rank, "the bandwidth is %.1f MB/s, below %.1f MB/s",
                        bandwidth / 1e6, limits->min_bandwidth / 1e6);
        if (link_latency(link) > limits->max_latency)
            finding_add(findings, FLAG_SLOW, rank, "the latency is %.1f us, above %.1f us",
                        link_latency(link) * 1e6, limits->max_latency * 1e6);
    }
    finding_t *all = findings->items;
    for (size_t i = first; i < findings->count; i++)
        all[i].peer = ends[1].rank;
    link->status = first < findings->count ? all[first].flag : FLAG_NONE;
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
    const int keys[] = {(int)a->flag - (int)b->flag, (a->peer >= 0) - (b->peer >= 0),
                        a->peer < 0 ? text : 0, a->rank - b->rank, a->peer - b->peer};
    for (size_t i = 0; i < CLI_LENGTH(keys); i++)
        if (keys[i])
            return keys[i];
    return text;
}

size_t findings_alike(const survey_t *survey, size_t first)
{
    const finding_t *run = (const finding_t *)survey->findings.items + first;
    size_t count = 1;
    while (first + count < survey->findings.count && run->peer < 0 &&
           strcmp(run[count].text, run->text) == 0)
        count++;
    return count;
}

int judge(const options_t *options, survey_t *survey)
{
    options_t limits = *options;
    derive_limits(survey, &limits);
    for (size_t i = 0; i < survey->links.count; i++)
        judge_link((link_t *)survey->links.items + i, &limits, &survey->findings);
    array_sort(&survey->links, by_ranks);
    array_sort(&survey->findings, by_gravity);

    const finding_t *findings = survey->findings.items;
    for (size_t i = 0; i < survey->findings.count; i++)
        if (!findings[i].harmless)
            return findings[i].flag == FLAG_DEAD ? EXIT_DEAD_LINK : EXIT_PROBLEM;
    return EXIT_SUCCESS;
}
