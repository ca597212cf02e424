/* The life of a link, and the notes on its line. */
#include "exporter.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The line and the plugin take different paths, so when one ends the other may have more to say. */
#define GRACE_SECONDS 0.1

link_t *link_create(bool sends)
{
    link_t *link = calloc(1, sizeof(*link));
    if (!link)
        return NULL;
    link->view =
        (weft_net_link_t){sizeof(link->view), .channel = ++exporter.channels, .leads = sends};
    link->line.fd = -1;
    link->receipt.link = link;
    TAILQ_INSERT_TAIL(&exporter.links, link, list);
    return link;
}

void link_fail(link_t *link, nccl_result_t result, const char *format, ...)
{
    if (link->result != NCCL_OK)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(link->cause, sizeof(link->cause), format, arguments);
    va_end(arguments);
    link->result = result;
    link->ends_at = result == NCCL_REMOTE_ERROR && link->plugin ? exporter.now + GRACE_SECONDS : 0;
}

/* A line that has ended is noticed by reading it. */
void link_tell(link_t *link, note_kind_t kind, uint64_t number, const void *body, size_t bytes)
{
    note_t note = {kind, (uint32_t)bytes, number};
    if (bytes > sizeof(note.body)) {
        link_fail(link, NCCL_INTERNAL_ERROR, "a plugin's handle of %zu bytes is too long", bytes);
        return;
    }
    if (bytes)
        memcpy(note.body, body, bytes);
    if (!line_write(&link->line, &note, NOTE_HEAD_BYTES + bytes))
        link_fail(link, NCCL_REMOTE_ERROR, "the peer has gone: %m");
}

void link_close_endpoint(link_t *link)
{
    if (!link->plugin)
        return;
    link->plugin->net.endpoint_close(link->endpoint);
    link->plugin->endpoints--;
    link->plugin = NULL;
}

void link_end(link_t *link)
{
    if (link->phase == PHASE_ENDED)
        return;
    if (link->phase != PHASE_DIALLING)
        link_tell(link, NOTE_GOODBYE, link->view.leads ? 0 : link->received, NULL, 0);
    link->phase = PHASE_ENDED;
    line_close(&link->line);
    link_close_endpoint(link);
}

static void take_note(link_t *link, const note_t *note)
{
    if (note->kind == NOTE_OFFER || note->kind == NOTE_CONNECTED) {
        handshake_take(link, note);
        return;
    }
    if (note->kind == NOTE_REFUSAL)
        link_fail(link, NCCL_REMOTE_ERROR, "the peer says: %.*s", (int)note->bytes, note->body);
    else if (note->kind == NOTE_GOODBYE &&
             (!link->view.leads || transfer_take_receipt(link, note->number)))
        link_fail(link, NCCL_REMOTE_ERROR, "the peer has closed the connection");
    else
        link_fail(link, NCCL_INTERNAL_ERROR, "the peer has sent a malformed note");
    link_end(link);
}

static void read_notes(link_t *link)
{
    note_t *note = &link->incoming.note;
    while (link->line.fd >= 0) {
        int heard = line_read(&link->line, note, NOTE_HEAD_BYTES);
        if (heard > 0 && note->bytes > sizeof(note->body))
            note->kind = note->bytes = 0;
        if (heard > 0)
            heard = line_read(&link->line, note, NOTE_HEAD_BYTES + note->bytes);
        if (heard == 0)
            return;
        if (heard < 0) {
            link_fail(link, NCCL_REMOTE_ERROR, "the peer has gone: %m");
            line_close(&link->line);
            return;
        }
        link->line.have = 0;
        take_note(link, note);
    }
}

void link_advance(link_t *link)
{
    if (link->phase == PHASE_DIALLING && link->result == NCCL_OK)
        dial_advance(link);
    if (link->phase != PHASE_DIALLING)
        read_notes(link);
    if (link->phase == PHASE_AGREEING && link->result == NCCL_OK)
        handshake_advance(link);
    if (link->result != NCCL_OK && exporter.now >= link->ends_at)
        link_end(link);
}

nccl_result_t link_report(const link_t *link)
{
    return refuse(link->result, "%s", link->cause);
}

void link_destroy(link_t *link)
{
    link_end(link);
    transfer_drop_all(link);
    TAILQ_REMOVE(&exporter.links, link, list);
    free(link);
}
