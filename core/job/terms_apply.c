/* Every verdict here follows from the agreed terms alone, so all ranks reach the same one. */
#include "base/error.h"
#include "job/algorithms.h"
#include "job/selection.h"
#include "job/terms.h"

#include <stdlib.h>

static const offer_t *offer_of(const sheet_t *sheet, const plugin_t *plugin)
{
    return sheet_find(sheet, plugin->info.kind, plugin->info.name);
}

static weft_status_t check_covers_this_rank(const job_t *job, const sheet_t *sheet)
{
    int common = 0;
    for (int i = 0; i < sheet->offer_count; i++)
        common += sheet->offers[i].lacker == NO_RANK;
    bool covered = true;
    for (weft_kind_t kind = FIRST_KIND; kind <= LAST_AGREED_KIND; kind++) {
        const plugin_list_t *list = selection_list(job, kind);
        for (int i = 0; i < list->count; i++) {
            const offer_t *offer = offer_of(sheet, list->at[i]);
            covered = covered && offer;
            common -= offer && offer->lacker == NO_RANK;
        }
    }
    if (covered && common == 0)
        return WEFT_OK;
    return error_set(WEFT_ERR_MISMATCH,
                     "the plugins that the ranks agreed on take no account of rank %d; use one "
                     "version of weft on all ranks",
                     job->view.rank);
}

/* Whether the job is worse off without the plugin: it beats one that is left, or none is left. A
 * plugin that only follows its net plugin out is not mentioned apart. */
static bool is_missed(const job_t *job, const sheet_t *sheet, const plugin_t *plugin,
                      uint32_t reach)
{
    const offer_t *lost = offer_of(sheet, plugin);
    if (selection_lacks_net(job, plugin) || (lost->kind == WEFT_KIND_NET && !(lost->reach & reach)))
        return false;
    bool any_left = false;
    for (int i = 0; i < sheet->offer_count; i++) {
        const offer_t *other = &sheet->offers[i];
        if (other->kind == lost->kind && other->lacker == NO_RANK) {
            if (other->score <= lost->score)
                return true;
            any_left = true;
        }
    }
    return !any_left;
}

/* Only the first rank that has the plugin warns, so that the whole job prints one line. */
static void drop_lacked(job_t *job, const sheet_t *sheet, plugin_t *plugin, uint32_t reach)
{
    const offer_t *offer = offer_of(sheet, plugin);
    bool warns = offer->holder == job->view.rank && is_missed(job, sheet, plugin, reach);
    job_log(&job->view, warns ? WEFT_LOG_WARN : WEFT_LOG_INFO,
            "no rank uses the %s plugin %s, because rank %d lacks it or leaves it out; weft-info "
            "there says why",
            kind_name(offer->kind), offer->name, offer->lacker);
    selection_drop(job, plugin);
}

static bool agreed_better(const plugin_t *a, const plugin_t *b, const void *sheet)
{
    if (selection_is_base_tuner(a) != selection_is_base_tuner(b))
        return selection_is_base_tuner(b);
    int place_a = offer_of(sheet, a)->place, place_b = offer_of(sheet, b)->place;
    return place_a != place_b ? place_a < place_b : selection_scores_better(a, b, NULL);
}

/* A rank has no plugin without the net plugin that it needs, so what all ranks have is closed under
 * `needs_net`, and a named plugin that would lose its net has already failed the merge. */
static void narrow(job_t *job, const sheet_t *sheet, weft_kind_t kind, uint32_t reach)
{
    const plugin_list_t *list = selection_list(job, kind);
    for (int i = list->count - 1; i >= 0; i--) {
        plugin_t *plugin = list->at[i];
        const offer_t *offer = offer_of(sheet, plugin);
        if (offer->lacker != NO_RANK) {
            drop_lacked(job, sheet, plugin, reach);
            continue;
        }
        plugin->named = offer->namer != NO_RANK;
        plugin->probe.score = offer->score;
        plugin->probe.reach = offer->reach;
        plugin->probe.latency = offer->latency;
        plugin->probe.bandwidth = offer->bandwidth;
    }
    selection_sort(job, kind, agreed_better, sheet);
}

static const char *list_names(const plugin_list_t *list, char *text, size_t capacity)
{
    text[0] = '\0';
    for (int i = 0; i < list->count; i++)
        text_append(text, capacity, ", ", "%s", list->at[i]->info.name);
    return list->count ? text : "none";
}

/* No agreed plugin of the kind `serves`; for a net plugin that means having `reach`. */
static weft_status_t none_left(const job_t *job, const sheet_t *sheet, weft_kind_t kind,
                               uint32_t reach, const char *serves)
{
    for (int i = 0; i < sheet->offer_count; i++) {
        const offer_t *offer = &sheet->offers[i];
        if (offer->kind == kind && (offer->reach & reach) == reach)
            return error_set(WEFT_ERR_MISMATCH,
                             "the ranks have no %s plugin in common that %s: rank %d has %s, which "
                             "rank %d lacks or leaves out; check %s and weft-info there",
                             kind_name(kind), serves, offer->holder, offer->name, offer->lacker,
                             kind_variable(kind));
    }
    char used[ENTRY_REASON_BYTES], installed[ENTRY_REASON_BYTES];
    const plugin_list_t *list = selection_list(job, kind);
    return error_set(list->count ? WEFT_ERR_UNSUPPORTED : WEFT_ERR_PLUGIN,
                     "no %s plugin in use %s (in use: %s; %s); check %s and weft-info",
                     kind_name(kind), serves, list_names(list, used, sizeof(used)),
                     catalog_describe(job, kind, installed, sizeof(installed)),
                     kind_variable(kind));
}

/* A net plugin that is only a second choice carries nothing, and nor would an RMA plugin on it. */
static weft_status_t check_pair(const job_t *job, const plugin_t *rma)
{
    const plugin_t *own = selection_find(&job->nets, rma->info.needs_net), *winner = NULL;
    uint32_t left = own->probe.reach;
    for (int i = 0; job->nets.at[i] != own; i++) {
        if (left & job->nets.at[i]->probe.reach)
            winner = job->nets.at[i];
        left &= ~job->nets.at[i]->probe.reach;
    }
    if (left || !winner)
        return WEFT_OK;
    return error_set(WEFT_ERR_PLUGIN,
                     "WEFT_RMA names %s, which works only over the net plugin %s, but the job has "
                     "chosen %s; unset WEFT_RMA so that it follows, or put %s first in WEFT_NET",
                     rma->info.name, own->info.name, winner->info.name, own->info.name);
}

static weft_status_t check_enough(const job_t *job, const sheet_t *sheet, uint32_t reach)
{
    for (int i = 0; i < job->nets.count; i++)
        reach &= ~job->nets.at[i]->probe.reach;
    if (reach & WEFT_REACH_REMOTE)
        return none_left(job, sheet, WEFT_KIND_NET, WEFT_REACH_REMOTE, "reaches other hosts");
    if (reach & WEFT_REACH_LOCAL)
        return none_left(job, sheet, WEFT_KIND_NET, WEFT_REACH_LOCAL, "reaches ranks on one host");
    if (job->colls.count == 0)
        return none_left(job, sheet, WEFT_KIND_COLL, 0, "runs collectives");
    for (int i = 0; i < job->rmas.count; i++) {
        const plugin_t *rma = job->rmas.at[i];
        weft_status_t status = rma->named && rma->info.needs_net ? check_pair(job, rma) : WEFT_OK;
        if (status != WEFT_OK)
            return status;
    }
    return algorithms_check(job, WEFT_ERR_MISMATCH);
}

static weft_status_t apply(job_t *job, const sheet_t *sheet, uint32_t reach)
{
    for (weft_kind_t kind = FIRST_KIND; kind <= LAST_AGREED_KIND; kind++) {
        char names[ENTRY_REASON_BYTES];
        narrow(job, sheet, kind, reach);
        job_log(&job->view, WEFT_LOG_INFO, "%s plugins: %s", kind_name(kind),
                list_names(selection_list(job, kind), names, sizeof(names)));
    }
    return check_enough(job, sheet, reach);
}

weft_status_t terms_apply(job_t *job, const terms_t *agreed, uint32_t reach)
{
    sheet_t *sheet;
    weft_status_t status = sheet_read(agreed, &sheet);
    if (status == WEFT_OK)
        status = check_covers_this_rank(job, sheet);
    if (status == WEFT_OK)
        status = apply(job, sheet, reach);
    free(sheet);
    return status;
}
