/* A rank asks for the key to a peer's window when a link first needs it, and gives it up when the
 * peer revokes it. So no rank holds keys that it does not use, and none uses memory that is gone.
 */
#include "base/error.h"
#include "memory/shared.h"
#include "rma.h"

#include <stdlib.h>

typedef enum grant {
    GRANT_GONE,
    GRANT_CARRIER,
    GRANT_NATIVE,
    GRANT_KINDS
} grant_t;

/* NULL if memory has run out, which fails the communicator. */
static window_key_t *key_at(link_t *link, uint32_t slot)
{
    if (slot < link->key_count)
        return &link->keys[slot];
    window_key_t *keys = realloc(link->keys, 2 * ((size_t)slot + 1) * sizeof(*keys));
    if (!keys) {
        verdict_no_memory(link->rma->comm);
        return NULL;
    }
    while (link->key_count < 2 * (slot + 1))
        keys[link->key_count++] = (window_key_t){.limit = NO_LIMIT};
    link->keys = keys;
    return &keys[slot];
}

static weft_win_t *win_in_slot(const link_t *link, uint32_t slot)
{
    return slot ? win_at(link->rma->comm->one_sided, slot) : &link->rma->signals;
}

static weft_win_t *win_with_id(weft_rma_t *rma, uint64_t id)
{
    const one_sided_t *one_sided = rma->comm->one_sided;
    for (uint32_t slot = 1; id && slot < one_sided->slot_count; slot++)
        if (one_sided->windows[slot] && one_sided->windows[slot]->id == id)
            return one_sided->windows[slot];
    return id ? NULL : &rma->signals;
}

static void tell(const link_t *link, notice_kind_t kind, uint64_t id)
{
    notice_send_number(link->rma->channel, link->peer->rank, kind, id);
}

/* The open link on which a notice has come, or NULL; and the window that it names, or NULL. */
static link_t *addressed(arrival_t *arrival, uint64_t *id, weft_win_t **win)
{
    const peer_t *peer = arrival->comm->peers[arrival->rank];
    *id = wire_get_u64(&arrival->in);
    if (arrival->in.bad || !peer || !peer->rma_link || !peer->rma_link->open)
        return NULL;
    *win = win_with_id(arrival->comm->rma, *id);
    return peer->rma_link;
}

/* ---- The origin ---- */

static void blame_destroyer(const link_t *link, bool whole_context)
{
    weft_comm_t *comm = link->rma->comm;
    verdict_raise(comm, WEFT_ERR_PEER,
                  "%s destroyed %s that %s went on to use; have the ranks flush and meet in a "
                  "barrier first",
                  rank_label(comm, link->peer->rank).text,
                  whole_context ? "an RMA context" : "a window",
                  rank_label(comm, comm->group.rank).text);
}

/* A mapping that is too short is left to the plugin, which checks each operation against it. */
static void map(const link_t *link, const weft_win_t *win, window_key_t *key)
{
    const weft_rma_vtable_t *native = &link->plugins[ROUTE_NATIVE]->rma;
    weft_rma_mapping_t mapping = {sizeof(mapping)};
    if (native->key_map)
        native->key_map(link->states[ROUTE_NATIVE], key->native, &mapping);
    uint64_t length = win->bytes[link->peer->rank] * (win->slot ? 1 : sizeof(uint64_t));
    if (mapping.bytes >= length && (win->slot || mapping.asleep))
        key->mapping = mapping;
}

static void take(link_t *link, const weft_win_t *win, window_key_t *key)
{
    weft_status_t status = link->plugins[ROUTE_NATIVE]->rma.key_take(
        link->states[ROUTE_NATIVE], key->handle, key->handle_bytes, &key->native);
    if (status == WEFT_OK) {
        free(key->handle);
        key->handle = NULL;
        key->state = KEY_READY;
        map(link, win, key);
        return;
    }
    key->native = NULL;
    if (status != WEFT_PENDING)
        link_fail(link, ROUTE_NATIVE, status);
}

window_key_t *key_pursue(link_t *link, const weft_win_t *win, uint64_t serial)
{
    window_key_t *key = link->rma->comm->verdict.status ? NULL : key_at(link, win->slot);
    if (!key)
        return NULL;
    if (serial > link->limit || serial > key->limit) {
        blame_destroyer(link, serial > link->limit);
        return NULL;
    }
    if (key->state == KEY_UNASKED && link->open) {
        key->state = KEY_ASKED;
        tell(link, NOTICE_KEY_WANTED, win->id);
    } else if (key->state == KEY_OFFERED) {
        take(link, win, key);
    }
    return key->state == KEY_READY ? key : NULL;
}

void on_key(arrival_t *arrival)
{
    uint64_t id;
    weft_win_t *win = NULL;
    link_t *link = addressed(arrival, &id, &win);
    grant_t grant = wire_get_index(&arrival->in, GRANT_KINDS);
    uint64_t name = wire_get_u64(&arrival->in);
    size_t bytes = arrival->in.left;
    arrival->in.bad |= bytes > WEFT_RMA_MAX_HANDLE;
    window_key_t *key = link && win && !arrival->in.bad ? key_at(link, win->slot) : NULL;
    if (!key || key->state != KEY_ASKED)
        return;
    key->name = name;
    if (grant == GRANT_GONE) {
        blame_destroyer(link, !id || link->limit != NO_LIMIT);
    } else if (grant == GRANT_CARRIER || !link->plugins[ROUTE_NATIVE]) {
        key->state = KEY_READY;
    } else if ((key->handle = malloc(bytes + 1))) {
        wire_get(&arrival->in, key->handle, bytes);
        key->handle_bytes = bytes;
        key->state = KEY_OFFERED;
    } else {
        verdict_no_memory(arrival->comm);
    }
}

static void drop(link_t *link, window_key_t *key)
{
    if (key->native)
        link->plugins[ROUTE_NATIVE]->rma.key_drop(link->states[ROUTE_NATIVE], key->native);
    free(key->handle);
    key->native = key->handle = key->mapping.base = NULL;
    key->state = KEY_UNASKED;
}

static void release(link_t *link, uint32_t slot)
{
    window_key_t *key = &link->keys[slot];
    key->owes_release = false;
    link->releases_owed--;
    link->parted |= !slot;
    drop(link, key);
    tell(link, NOTICE_KEY_RELEASED, win_in_slot(link, slot)->id);
}

void keys_release(link_t *link)
{
    for (uint32_t slot = 0; slot < link->key_count; slot++)
        if (link->keys[slot].owes_release && queue_oldest(link) > link->keys[slot].limit)
            release(link, slot);
}

void on_key_revoked(arrival_t *arrival)
{
    uint64_t id;
    weft_win_t *win = NULL;
    link_t *link = addressed(arrival, &id, &win);
    window_key_t *key = link && win ? key_at(link, win->slot) : NULL;
    if (!key) {
        if (!arrival->in.bad && !arrival->comm->status)
            notice_send_number(arrival->comm, arrival->rank, NOTICE_KEY_RELEASED, id);
        return;
    }
    key->limit = link->rma->comm->one_sided->orders;
    if (!id)
        link->limit = key->limit;
    link->releases_owed += !key->owes_release;
    key->owes_release = true;
    link_activate(link);
    keys_release(link);
}

/* ---- The target ---- */

void on_key_wanted(arrival_t *arrival)
{
    uint64_t id;
    weft_win_t *win = NULL;
    link_t *link = addressed(arrival, &id, &win);
    if (!link)
        return;
    window_key_t *key =
        win && !win->closing && !link->rma->signals.closing ? key_at(link, win->slot) : NULL;
    grant_t grant = key ? GRANT_CARRIER : GRANT_GONE;
    uint8_t handle[WEFT_RMA_MAX_HANDLE];
    size_t bytes = 0;
    if (key && link->plugins[ROUTE_NATIVE] &&
        (!win->gpu || link->plugins[ROUTE_NATIVE]->traits.takes_device)) {
        weft_status_t status = link->plugins[ROUTE_NATIVE]->rma.key_offer(
            link->states[ROUTE_NATIVE], &win->views[link->native], handle, &bytes);
        if (status == WEFT_OK && bytes > sizeof(handle))
            status = error_note(WEFT_ERR_PLUGIN, "its handle of %zu bytes is too long", bytes);
        if (status == WEFT_OK)
            grant = GRANT_NATIVE;
        else if (status != WEFT_ERR_UNSUPPORTED)
            link_fail(link, ROUTE_NATIVE, status);
    }
    if (key)
        key->granted = true;
    notice_t notice;
    notice_begin(&notice, NOTICE_KEY, arrival->comm->id);
    wire_put_u64(&notice.out, id);
    wire_put_u32(&notice.out, grant);
    wire_put_u64(&notice.out, key ? win_name(win) : 0);
    wire_put(&notice.out, handle, grant == GRANT_NATIVE ? bytes : 0);
    notice_send(arrival->comm, arrival->rank, &notice);
}

void key_revoke(link_t *link, const weft_win_t *win)
{
    window_key_t *key = link->open && !link->parted ? key_at(link, win->slot) : NULL;
    if (key && (key->granted || !win->slot)) {
        key->awaits_release = true;
        tell(link, NOTICE_KEY_REVOKED, win->id);
    }
}

void on_key_released(arrival_t *arrival)
{
    uint64_t id;
    weft_win_t *win = NULL;
    link_t *link = addressed(arrival, &id, &win);
    if (!link || !win || win->slot >= link->key_count || !link->keys[win->slot].awaits_release)
        return;
    link->keys[win->slot].awaits_release = link->keys[win->slot].granted = false;
    link->parted |= !id;
}

/* ---- Both ---- */

void key_forget(link_t *link, const weft_win_t *win)
{
    if (win->slot >= link->key_count)
        return;
    window_key_t *key = &link->keys[win->slot];
    if (key->owes_release && link->open)
        release(link, win->slot);
    /* Nothing stops a process of this host that is in the middle of a put. */
    if (key->granted && !link->parted && link->peer->link.same_host)
        arena_condemn(win->comm->context, win->base);
    drop(link, key);
    link->releases_owed -= key->owes_release;
    *key = (window_key_t){.limit = NO_LIMIT};
}

void keys_forget_all(link_t *link)
{
    key_forget(link, &link->rma->signals);
    for (uint32_t slot = 1; slot < link->key_count; slot++)
        if (win_in_slot(link, slot))
            key_forget(link, win_in_slot(link, slot));
}
