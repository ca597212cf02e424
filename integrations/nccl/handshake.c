/* Agreeing on a plugin and swapping its handles. A side that fails offers the next plugin, and the
 * other follows. */
#include "exporter.h"

#include <string.h>

static int find_plugin(const introduction_t *side, const char name[NAME_BYTES], uint32_t reach)
{
    for (int i = 0; i < MOST_PLUGINS; i++)
        if ((side->plugins[i].reach & reach) && !strncmp(side->plugins[i].name, name, NAME_BYTES))
            return i;
    return -1;
}

void handshake_offer(const weft_net_link_t *view, const void *handle, size_t handle_bytes)
{
    link_t *link = (link_t *)view;
    link_tell(link, NOTE_OFFER, (uint64_t)link->choice, handle, handle_bytes);
}

static weft_status_t open_choice(link_t *link, int choice)
{
    link_close_endpoint(link);
    link->choice = choice;
    link->has_offer = link->connected = link->connected_there = link->broken = false;
    plugin_t *plugin = link->choices[choice];
    uint8_t handle[WEFT_NET_MAX_HANDLE];
    size_t bytes = 0;
    weft_status_t status =
        plugin->net.endpoint_open(plugin->state, &link->view, &link->endpoint, handle, &bytes);
    if (status == WEFT_OK) {
        link->plugin = plugin;
        plugin->endpoints++;
        handshake_offer(&link->view, handle, bytes);
    }
    return status;
}

static void fall_back(link_t *link, weft_status_t status)
{
    for (; status != WEFT_OK; status = open_choice(link, link->choice + 1)) {
        const char *name = link->choices[link->choice]->name;
        if (link->choice + 1 == link->choice_count) {
            link_fail(link, NCCL_SYSTEM_ERROR, "%s cannot connect: %s", name, plugin_complaint());
            link_tell(link, NOTE_REFUSAL, 0, link->cause, strlen(link->cause));
            return;
        }
        services.log(&exporter.job, WEFT_LOG_WARN,
                     "%s cannot connect, so the slower %s is used: %s", name,
                     link->choices[link->choice + 1]->name, plugin_complaint());
    }
}

void handshake_begin(link_t *link, const introduction_t *peer)
{
    const introduction_t *own = &exporter.introduction, *dialler = link->view.leads ? own : peer;
    link->phase = PHASE_AGREEING;
    link->line.have = 0;
    link->view.peer = (int)(peer->rank % PRETENDED_RANKS);
    link->view.same_host = strncmp(own->host, peer->host, sizeof(own->host)) == 0;
    uint32_t reach = link->view.same_host ? WEFT_REACH_LOCAL : WEFT_REACH_REMOTE;
    for (int i = 0; i < MOST_PLUGINS; i++) {
        const char *name = dialler->plugins[i].name;
        int here = find_plugin(own, name, reach);
        if (here >= 0 && find_plugin(peer, name, reach) >= 0)
            link->choices[link->choice_count++] = &exporter.plugins[here];
    }
    if (link->choice_count)
        fall_back(link, open_choice(link, 0));
    else
        link_fail(link, NCCL_BAD_USAGE,
                  "the two ranks share no net plugin that reaches %s; add socket to "
                  "WEFT_NCCL_OFFER or WEFT_NET on all ranks",
                  link->view.same_host ? "within a host" : "another host");
}

static void open_if_agreed(link_t *link)
{
    if (!link->connected || !link->connected_there)
        return;
    link->phase = PHASE_OPEN;
    link->has_opened = true;
    say(NCCL_LEVEL_INFO, "%s through %s", link->view.leads ? "sending" : "receiving",
        link->plugin->name);
    if (link->broken)
        link_fail(link, NCCL_REMOTE_ERROR, "%s broke as it connected", link->plugin->name);
}

void handshake_take(link_t *link, const note_t *note)
{
    if (link->phase != PHASE_AGREEING || link->result != NCCL_OK)
        return;
    if (note->number >= (uint64_t)link->choice_count) {
        link_fail(link, NCCL_INTERNAL_ERROR, "the peer names a plugin that was not offered");
        return;
    }
    int choice = (int)note->number;
    if (note->kind == NOTE_OFFER && choice > link->choice)
        fall_back(link, open_choice(link, choice));
    if (choice != link->choice)
        return;
    if (note->kind == NOTE_CONNECTED) {
        link->connected_there = true;
        open_if_agreed(link);
    } else {
        memcpy(link->offer, note->body, note->bytes);
        link->offer_bytes = note->bytes;
        link->has_offer = true;
    }
}

void handshake_advance(link_t *link)
{
    if (!link->has_offer || link->connected)
        return;
    weft_status_t status =
        link->plugin->net.endpoint_connect(link->endpoint, link->offer, link->offer_bytes);
    if (status == WEFT_OK) {
        link->connected = true;
        link_tell(link, NOTE_CONNECTED, (uint64_t)link->choice, NULL, 0);
        open_if_agreed(link);
    } else if (status != WEFT_PENDING) {
        fall_back(link, status);
    }
}
