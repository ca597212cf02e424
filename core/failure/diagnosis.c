/* Works out from the ranks' answers who is to blame, and puts it into words. */
#include "clock.h"
#include "failure.h"

#include <inttypes.h>
#include <stdio.h>

#define MAX_FACTIONS 8
#define RANKS_NAMED 3

/* Ranks of which the same is to be said. */
typedef struct faction {
    int count;
    int first[RANKS_NAMED];
    const call_t *call;
} faction_t;

typedef struct phrase {
    char text[RANKS_NAMED * sizeof(label_t) + 64];
} phrase_t;

static void faction_add(faction_t *faction, int rank)
{
    if (faction->count < RANKS_NAMED)
        faction->first[faction->count] = rank;
    faction->count++;
}

/* "rank 1 (host a), rank 2 (host a) and 5 more" */
static phrase_t name_ranks(const weft_comm_t *comm, const faction_t *faction, int at_most)
{
    phrase_t phrase = {""};
    int named = faction->count < at_most ? faction->count : at_most, length = 0;
    for (int i = 0; i < named; i++)
        length += snprintf(phrase.text + length, sizeof(phrase.text) - (size_t)length, "%s%s",
                           i == 0                    ? ""
                           : i == faction->count - 1 ? " and "
                                                     : ", ",
                           rank_label(comm, faction->first[i]).text);
    if (named < faction->count)
        snprintf(phrase.text + length, sizeof(phrase.text) - (size_t)length, " and %d more",
                 faction->count - named);
    return phrase;
}

/* ---- Mismatches ---- */

static const call_t *call_in(const answer_t *answer, uint64_t sequence)
{
    for (int i = 0; i < answer->call_count; i++)
        if (answer->calls[i].sequence == sequence)
            return &answer->calls[i];
    return NULL;
}

/* Groups the ranks by the call that they made, and gives the number of groups. */
static int group_by_call(const weft_comm_t *comm, const answer_t *answers, uint64_t sequence,
                         faction_t factions[MAX_FACTIONS])
{
    int count = 0;
    for (int rank = 0; rank < comm->group.ranks; rank++) {
        const call_t *call = call_in(&answers[rank], sequence);
        if (!call)
            continue;
        int i = 0;
        while (i < count && factions[i].call->signature != call->signature)
            i++;
        if (i == count && count < MAX_FACTIONS)
            factions[count++] = (faction_t){.call = call};
        if (i < count)
            faction_add(&factions[i], rank);
    }
    return count;
}

static bool blame_differing_call(weft_comm_t *comm, const answer_t *answers, uint64_t sequence)
{
    faction_t factions[MAX_FACTIONS];
    int count = group_by_call(comm, answers, sequence, factions);
    if (count < 2)
        return false;
    const faction_t *most = factions, *fewest = factions;
    for (const faction_t *faction = factions; faction < factions + count; faction++) {
        if (faction->count > most->count)
            most = faction;
        if (faction->count <= fewest->count)
            fewest = faction;
    }
    label_t odd = call_arguments(fewest->call), usual = call_arguments(most->call);
    bool has_counts =
        most->call->kind == WEFT_COLL_ALLGATHERV || most->call->kind == WEFT_COLL_REDUCE_SCATTERV;
    const char *remark = strcmp(odd.text, usual.text) != 0 ? ""
                         : has_counts ? " with other counts, or after other calls"
                                      : " after other calls, which are no longer on record";
    verdict_raise(comm, WEFT_ERR_MISMATCH,
                  "the ranks made different calls at %s: %s called %s, but %s called %s%s; all "
                  "ranks must make the same collective calls in the same order%s",
                  call_label(most->call).text, name_ranks(comm, fewest, RANKS_NAMED).text, odd.text,
                  name_ranks(comm, most, 1).text, usual.text, remark,
                  fewest->call->on_device != most->call->on_device
                      ? ", and all with GPU memory or none"
                      : "");
    return true;
}

/* Signatures are chained, so the earliest difference is the cause of all later ones. */
static bool blame_first_difference(weft_comm_t *comm, const inquiry_t *inquiry)
{
    for (uint64_t back = INQUIRY_WINDOW; back-- > 0;)
        if (inquiry->sequence > back &&
            blame_differing_call(comm, inquiry->answers, inquiry->sequence - back))
            return true;
    return false;
}

static void blame_suspect(weft_comm_t *comm, const inquiry_t *inquiry)
{
    const call_t *own = call_in(&inquiry->answers[comm->group.rank], inquiry->sequence);
    verdict_raise(
        comm, WEFT_ERR_MISMATCH,
        "the ranks made different calls at or before %s: %s called %s, and %s did "
        "otherwise but no longer says what",
        (own ? call_label(own) : label_of("collective #%" PRIu64, inquiry->sequence)).text,
        rank_label(comm, comm->group.rank).text, own ? call_arguments(own).text : "one thing",
        rank_label(comm, inquiry->suspect).text);
}

/* ---- Timeouts ---- */

static phrase_t whereabouts(const answer_t *answer)
{
    phrase_t phrase;
    if (*answer->waits_in.text)
        snprintf(phrase.text, sizeof(phrase.text), "waits in %s", answer->waits_in.text);
    else if (answer->call_count)
        snprintf(phrase.text, sizeof(phrase.text), "is outside weft, last seen in %s",
                 call_label(&answer->calls[0]).text);
    else
        snprintf(phrase.text, sizeof(phrase.text), "is outside weft");
    return phrase;
}

/* In a pipeline the rank that is late may itself be waiting. Says where that ends, if anywhere. */
static phrase_t end_of_chain(const weft_comm_t *comm, const answer_t *answers, int late)
{
    phrase_t phrase = {""};
    int rank = late;
    for (int steps = 0; answers[rank].given && answers[rank].waits_for >= 0; steps++) {
        if (steps == comm->group.ranks)
            return (phrase_t){"; the ranks wait for each other in a circle"};
        rank = answers[rank].waits_for;
    }
    if (rank != late)
        snprintf(phrase.text, sizeof(phrase.text), "; the waits end at %s, which %.200s",
                 rank_label(comm, rank).text,
                 answers[rank].given ? whereabouts(&answers[rank]).text : "has left");
    return phrase;
}

/* A signal has no one sender, so this points at a rank that has left, or that waits for none. */
static phrase_t who_could_signal(const weft_comm_t *comm, const answer_t *answers,
                                 const faction_t *gone)
{
    const char *waiting = call_name(CALL_SIGNAL_WAIT);
    phrase_t phrase = {"; all ranks wait for signals"};
    if (gone->count) {
        snprintf(phrase.text, sizeof(phrase.text), "; %.200s left the communicator or exited",
                 name_ranks(comm, gone, 1).text);
        return phrase;
    }
    for (int rank = comm->group.ranks - 1; rank >= 0; rank--)
        if (answers[rank].given && rank != comm->group.rank &&
            strncmp(answers[rank].waits_in.text, waiting, strlen(waiting)) != 0)
            snprintf(phrase.text, sizeof(phrase.text), "; %s %.200s", rank_label(comm, rank).text,
                     whereabouts(&answers[rank]).text);
    return phrase;
}

typedef struct roll {
    faction_t silent, gone, late;
} roll_t;

static roll_t call_roll(const weft_comm_t *comm, const answer_t *answers, const call_t *call)
{
    roll_t roll = {0};
    for (int rank = 0; rank < comm->group.ranks; rank++) {
        const answer_t *answer = &answers[rank];
        if (!answer->given)
            faction_add(
                comm->peers[rank] && comm->peers[rank]->departed ? &roll.gone : &roll.silent, rank);
        else if (call->kind >= CALL_SEND
                     ? rank == call->peer
                     : answer->called < call->sequence && answer->called == answer->completed)
            faction_add(&roll.late, rank);
    }
    return roll;
}

static void blame_for_timeout(weft_comm_t *comm, const answer_t *answers,
                              const weft_request_t *overdue)
{
    const call_t *call = &overdue->call;
    roll_t roll = call_roll(comm, answers, call);
    label_t where =
        call->kind < CALL_SEND ? (label_t){""} : label_of(" on rank %d", comm->group.rank);
    char lead[3 * sizeof(label_t)];
    snprintf(lead, sizeof(lead), "%s%s timed out after %g s", call_label(call).text, where.text,
             overdue->timeout);

    if (overdue->start)
        verdict_raise(comm, WEFT_ERR_TIMEOUT,
                      "%s: the stream of %s never reached it; look at the stream's earlier work, "
                      "or raise WEFT_TIMEOUT",
                      lead, rank_label(comm, comm->group.rank).text);
    else if (roll.silent.count)
        verdict_raise(comm, WEFT_ERR_TIMEOUT,
                      "%s: no answer from %s, which may be stopped, starved of CPU or cut off",
                      lead, name_ranks(comm, &roll.silent, RANKS_NAMED).text);
    else if (call->kind == CALL_SIGNAL_WAIT || call->kind == CALL_COUNTER_WAIT)
        verdict_raise(
            comm, WEFT_ERR_TIMEOUT,
            "%s: too little was added to it%s; if the job is only slow, raise WEFT_TIMEOUT", lead,
            call->kind == CALL_SIGNAL_WAIT ? who_could_signal(comm, answers, &roll.gone).text : "");
    else if (call->kind >= CALL_PUT)
        verdict_raise(comm, WEFT_ERR_TIMEOUT,
                      "%s: operations on %s did not complete; look for a slow or broken link, or "
                      "raise WEFT_TIMEOUT",
                      lead, rank_label(comm, call->peer).text);
    else if (roll.late.count)
        verdict_raise(
            comm, WEFT_ERR_TIMEOUT,
            "%s: %s did not make the matching call; rank %d %s%s; if it is only slow, raise "
            "WEFT_TIMEOUT",
            lead, name_ranks(comm, &roll.late, RANKS_NAMED).text, roll.late.first[0],
            whereabouts(&answers[roll.late.first[0]]).text,
            end_of_chain(comm, answers, roll.late.first[0]).text);
    else if (call->kind >= CALL_SEND && call->peer == WEFT_ANY_RANK)
        verdict_raise(comm, WEFT_ERR_TIMEOUT, "%s: no rank sent such a message", lead);
    else if (roll.gone.count)
        verdict_raise(comm, WEFT_ERR_TIMEOUT, "%s: %s left the communicator meanwhile", lead,
                      name_ranks(comm, &roll.gone, RANKS_NAMED).text);
    else
        verdict_raise(comm, WEFT_ERR_TIMEOUT,
                      "%s, though every rank has called it; look for a slow or broken link, or "
                      "raise WEFT_TIMEOUT",
                      lead);
}

void diagnose(weft_comm_t *comm, const inquiry_t *inquiry)
{
    if (blame_first_difference(comm, inquiry))
        return;
    const weft_request_t *overdue = stall_overdue(comm, clock_now());
    if (inquiry->suspicion == WEFT_ERR_MISMATCH)
        blame_suspect(comm, inquiry);
    else if (overdue)
        blame_for_timeout(comm, inquiry->answers, overdue);
}
