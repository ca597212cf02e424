#include "rehearsal.h"

#include "comm/members.h"
#include "hier.h"
#include "lanes.h"
#include "p2p.h"

#include <err.h>
#include <stdarg.h>
#include <stdlib.h>

static const struct {
    const char *name;
    const char *const *algorithms;
} plugins[REHEARSAL_PLUGINS] = {{"p2p", p2p_names}, {"hier", hier_names}};

static void need_memory(bool have)
{
    if (!have)
        errx(EXIT_FAILURE, "out of memory; use fewer ranks or smaller sizes");
}

void *rehearsal_allocate(size_t count, size_t bytes)
{
    void *memory = calloc(count + 1, bytes);
    need_memory(memory != NULL);
    return memory;
}

/* ---- In place of the core ---- */

static void receive_nothing(const weft_group_t *group, weft_coll_message_t *message)
{
    rehearsal_t *rehearsal = (rehearsal_t *)group;
    rehearsal->traffic.peers += !rehearsal->is_peer[message->peer];
    rehearsal->is_peer[message->peer] = true;
    message->done = true;
}

static void send_nowhere(const weft_group_t *group, weft_coll_message_t *message)
{
    traffic_t *traffic = &((rehearsal_t *)group)->traffic;
    traffic->messages++;
    traffic->bytes += message->bytes;
    receive_nothing(group, message);
}

WEFT_PRINTF(2) static weft_status_t fail(weft_status_t status, const char *format, ...)
{
    if (status == WEFT_ERR_UNSUPPORTED)
        return status;
    va_list arguments;
    va_start(arguments, format);
    verrx(EXIT_FAILURE, format, arguments);
}

static const weft_coll_host_t messages = {sizeof messages, send_nowhere, receive_nothing};
static const weft_host_t host = {.size = sizeof host, .fail = fail, .coll = &messages};

/* ---- Set-up ---- */

/* What the rank `first` reports for the ranks up to `end`. `numbers` is zeroed scratch, by host. */
static census_t report_of(const int *host_of, int first, int end, int *numbers)
{
    census_t report = {.first = first, .ranks = end - first};
    report.host_of = rehearsal_allocate((size_t)report.ranks, sizeof *report.host_of);
    report.ports = rehearsal_allocate((size_t)report.ranks, sizeof *report.ports);
    for (int rank = first; rank < end; rank++) {
        if (!numbers[host_of[rank]])
            numbers[host_of[rank]] = ++report.host_count;
        report.host_of[rank - first] = numbers[host_of[rank]] - 1;
    }
    report.hosts = rehearsal_allocate((size_t)report.host_count, sizeof *report.hosts);
    for (int rank = first; rank < end; rank++) {
        host_t *described = &report.hosts[report.host_of[rank - first]];
        described->id = described->machine = (uint64_t)host_of[rank] * 0x9e3779b97f4a7c15U;
        numbers[host_of[rank]] = 0;
    }
    return report;
}

static void gather_roster(census_t *roster, const int *host_of, int ranks)
{
    int *numbers = rehearsal_allocate((size_t)ranks, sizeof *numbers);
    *roster = report_of(host_of, 0, 1, numbers);
    for (int child = 1; child < ranks; child *= 2) {
        census_t report = report_of(host_of, child, 2 * child < ranks ? 2 * child : ranks, numbers);
        need_memory(census_append(roster, &report));
        census_free(&report);
    }
    need_memory(census_rate(roster));
    free(numbers);
}

void rehearse_setup(rehearsal_t *rehearsal, const int *host_of)
{
    weft_group_t *group = &rehearsal->group;
    const census_t *roster = &rehearsal->roster;
    gather_roster(&rehearsal->roster, host_of, group->ranks);
    group->size = sizeof *group;
    need_memory(members_fill(group, NULL, roster->host_of, roster->host_count));
    executor_create(&host, group, p2p_algorithms, p2p_layout_create(group),
                    &rehearsal->executors[0]);
    hier_create(&host, group, &rehearsal->executors[1]);
    rehearsal->is_peer = rehearsal_allocate((size_t)group->ranks, sizeof(bool));
}

void rehearsal_free(rehearsal_t *rehearsal)
{
    for (int i = 0; i < REHEARSAL_PLUGINS; i++)
        if (rehearsal->executors[i])
            executor_destroy(rehearsal->executors[i]);
    members_free(&rehearsal->group);
    census_free(&rehearsal->roster);
    free(rehearsal->is_peer);
}

/* ---- Calls ---- */

size_t rehearse_estimates(const rehearsal_t *rehearsal, const weft_coll_shape_t *shape,
                          weft_coll_choice_t choices[REHEARSAL_MOST_CHOICES])
{
    size_t count = 0;
    for (int i = 0; i < REHEARSAL_PLUGINS && rehearsal->executors[i]; i++) {
        for (int algorithm = 0; plugins[i].algorithms[algorithm]; algorithm++) {
            choices[count] = (weft_coll_choice_t){sizeof *choices, plugins[i].name,
                                                  plugins[i].algorithms[algorithm], algorithm};
            count += executor_estimate(rehearsal->executors[i], shape, &choices[count]);
        }
    }
    return count;
}

static executor_t *executor_of(const rehearsal_t *rehearsal, const weft_coll_choice_t *choice)
{
    return rehearsal->executors[choice->plugin_name != plugins[0].name];
}

size_t rehearse_plans(const rehearsal_t *rehearsal, const weft_coll_call_t *call,
                      const weft_coll_choice_t *choice)
{
    const executor_t *executor = executor_of(rehearsal, choice);
    const plan_recipe_t *recipe = executor->algorithms[choice->algorithm][call->shape->collective];
    plan_problem_t problem = plan_problem(&rehearsal->group, call->shape, executor->layout);
    plan_schedule_t schedule = plan_schedule(recipe, &problem, call, choice->chunk_bytes);
    plan_t plan = {0};
    size_t steps = 0;
    for (size_t segment = 0; segment < schedule.segments; segment++) {
        plan_build(&plan, &schedule, segment);
        need_memory(!plan.out_of_memory);
        steps += plan.step_count;
    }
    plan_free(&plan);
    return steps;
}

traffic_t rehearse_call(rehearsal_t *rehearsal, const weft_coll_call_t *call,
                        const weft_coll_choice_t *choice)
{
    executor_t *executor = executor_of(rehearsal, choice);
    rehearsal->traffic = (traffic_t){0};
    memset(rehearsal->is_peer, 0, (size_t)rehearsal->group.ranks * sizeof(bool));
    bool moved;
    for (weft_status_t status = executor_start(executor, call, choice); status == WEFT_PENDING;)
        status = executor_progress(executor, &moved);
    return rehearsal->traffic;
}
