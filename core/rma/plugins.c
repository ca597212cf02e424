/* Which RMA plugins a communicator uses. They follow from the net plugins that it uses, and from no
 * setting of their own. */
#include "base/error.h"
#include "rma.h"

#include <stdlib.h>

#define MAX_PLANES 64

static weft_status_t open_plugin(context_t *context, plugin_t *plugin, void *net)
{
    weft_rma_traits_t *traits = &plugin->traits;
    *traits = (weft_rma_traits_t){sizeof(*traits)};
    error_clear();
    weft_status_t status =
        plugin->rma.open(&core_host, &context->job.view, net, traits, &plugin->state);
    bool cuts_atomics = traits->max_bytes && traits->max_bytes < sizeof(uint64_t);
    if (status == WEFT_OK && (traits->planes > MAX_PLANES || cuts_atomics)) {
        plugin->rma.close(plugin->state);
        status = cuts_atomics
                     ? error_note(WEFT_ERR_PLUGIN, "its max_bytes is below 8")
                     : error_note(WEFT_ERR_PLUGIN, "it wants more than %d planes", MAX_PLANES);
    }
    plugin->started = status == WEFT_OK;
    return status;
}

/* The best plugin on `net`, or with NULL the best carrier. NULL if none works. */
static const plugin_t *plugin_for(weft_comm_t *comm, const plugin_t *net)
{
    const job_t *job = &comm->context->job;
    for (int i = 0; i < job->rmas.count; i++) {
        plugin_t *plugin = job->rmas.at[i];
        const char *needs = plugin->info.needs_net;
        if (net ? !needs || strcmp(needs, net->info.name) != 0 : needs != NULL)
            continue;
        weft_status_t status =
            plugin->started ? WEFT_OK : open_plugin(comm->context, plugin, net ? net->state : NULL);
        if (status == WEFT_OK)
            return plugin;
        if (plugin->named || !net)
            verdict_raise(comm, status, "RMA plugin %s failed on %s: %s", plugin->info.name,
                          rank_label(comm, comm->group.rank).text, error_text());
        else
            job_log(&job->view, WEFT_LOG_WARN,
                    "RMA plugin %s is left out, so one-sided operations go as messages: %s",
                    plugin->info.name, error_text());
    }
    return NULL;
}

static void choose_natives(weft_comm_t *comm, one_sided_t *one_sided)
{
    const weft_group_t *group = &comm->group;
    const plugin_t *nets[NATIVES] = {0};
    for (int rank = 0; rank < group->ranks; rank++) {
        int remote = group->host_of[rank] != group->host_of[group->rank];
        if (rank != group->rank && !nets[remote])
            nets[remote] = endpoint_first_net(comm, rank);
    }
    for (int i = 0; i < NATIVES; i++)
        if (nets[i] && (i == 0 || nets[i] != nets[0]))
            one_sided->natives[i] = plugin_for(comm, nets[i]);
}

weft_status_t one_sided_start(weft_comm_t *comm, const char *call)
{
    if (comm->one_sided)
        return WEFT_OK;
    if (!comm->context->job.rmas.count)
        return error_set(WEFT_ERR_UNSUPPORTED,
                         "%s needs an RMA plugin, and none is in use; check WEFT_RMA and weft-info",
                         call);
    one_sided_t *one_sided = comm->one_sided = calloc(1, sizeof(*one_sided));
    if (!one_sided) {
        verdict_no_memory(comm);
        return verdict_report(comm, call);
    }
    list_init(&one_sided->contexts);
    one_sided->first_number = ++comm->context->one_sided_comms;
    static atomic_uint owners;
    one_sided->owner = ++owners;
    one_sided->carrier = plugin_for(comm, NULL);
    choose_natives(comm, one_sided);
    one_sided->piece_bytes = WEFT_RMA_MAX_BYTES;
    for (int i = 0; i <= NATIVES; i++) {
        const plugin_t *plugin = i < NATIVES ? one_sided->natives[i] : one_sided->carrier;
        if (plugin && plugin->traits.max_bytes && plugin->traits.max_bytes < one_sided->piece_bytes)
            one_sided->piece_bytes = plugin->traits.max_bytes;
    }
    return WEFT_OK;
}

int one_sided_native(const one_sided_t *one_sided, const char *net)
{
    for (int i = 0; i < NATIVES; i++)
        if (one_sided->natives[i] && strcmp(one_sided->natives[i]->info.needs_net, net) == 0)
            return i;
    return -1;
}

const char *weft_rma_plugin(const weft_rma_t *rma, int peer)
{
    if (!rma || peer < 0 || peer >= rma->view.ranks || comm_enter(rma->comm, "rma_plugin"))
        return NULL;
    const one_sided_t *one_sided = rma->comm->one_sided;
    const char *name = NULL;
    if (rma->channel && peer == rma->view.rank) {
        name = "self";
    } else if (rma->channel) {
        int native = one_sided_native(one_sided, endpoint_net_name(rma->channel, peer));
        const plugin_t *plugin = native >= 0 ? one_sided->natives[native] : one_sided->carrier;
        name = plugin ? plugin->info.name : "none";
    }
    comm_exit(rma->comm, WEFT_OK);
    return name;
}

void rma_plugins_close(context_t *context)
{
    for (int i = 0; i < context->job.rmas.count; i++)
        if (context->job.rmas.at[i]->started)
            context->job.rmas.at[i]->rma.close(context->job.rmas.at[i]->state);
}
