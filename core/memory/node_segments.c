/* Segments that all members on one host share. The lowest of them makes each, and it is passed down
 * a tree, so that no rank needs a link to all the others. */
#include "base/error.h"
#include "shared.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define KEY_BYTES 64

/* One with an empty key marks the end: no more will come. */
typedef struct node_segment {
    list_t in_comm;
    char key[KEY_BYTES];
    region_t region;
    int error; /* this rank's own */
} node_segment_t;

/* This rank's index among the members on its host, and their number. */
static int local_index(const weft_group_t *group, int *count)
{
    int index = 0;
    *count = 0;
    for (int rank = 0; rank < group->ranks; rank++) {
        if (rank == group->rank)
            index = *count;
        *count += group->host_of[rank] == group->host_of[group->rank];
    }
    return index;
}

static void pass_down(const weft_comm_t *comm, const char *key, int fd)
{
    const weft_group_t *group = &comm->group;
    notice_t notice;
    notice_begin(&notice, NOTICE_NODE_SEGMENT, comm->id);
    wire_put_text(&notice.out, key);
    wire_put_u32(&notice.out, fd >= 0);
    int count, own = local_index(group, &count), index = own;
    for (int rank = group->rank + 1; rank < group->ranks; rank++)
        if (group->host_of[rank] == group->host_of[group->rank] && tree_parent(++index) == own)
            notice_send_to(comm->context, group->job_rank[rank], &notice, fd);
}

static node_segment_t *find(const weft_comm_t *comm, const char *key)
{
    LIST_EACH (node, &comm->node_segments) {
        node_segment_t *segment = LIST_OWNER(node, node_segment_t, in_comm);
        if (strcmp(segment->key, key) == 0)
            return segment;
    }
    return NULL;
}

static node_segment_t *add(weft_comm_t *comm, const char *key)
{
    node_segment_t *segment = malloc(sizeof(*segment));
    if (!segment)
        return NULL;
    *segment = (node_segment_t){.region.fd = -1};
    snprintf(segment->key, sizeof(segment->key), "%s", key);
    list_append(&comm->node_segments, &segment->in_comm);
    return segment;
}

void on_node_segment(arrival_t *arrival)
{
    weft_comm_t *comm = arrival->comm;
    char key[KEY_BYTES];
    wire_get_text(&arrival->in, key, sizeof(key));
    bool exists = wire_get_u32(&arrival->in);
    if (arrival->in.bad || !comm->formation || find(comm, key))
        return;
    node_segment_t *segment = add(comm, key);
    if (segment && exists)
        segment->error = region_map(&segment->region, arrival->fd);
    pass_down(comm, key, arrival->fd);
}

weft_status_t node_segment(const weft_group_t *group, const char *key, size_t bytes, void **base)
{
    weft_comm_t *comm = comm_of(group);
    if (!*key || strlen(key) >= KEY_BYTES)
        return error_note(WEFT_ERR_PLUGIN, "a node segment's key must have 1 to %d bytes",
                          KEY_BYTES - 1);
    int count;
    node_segment_t *segment = find(comm, key);
    if (!segment && local_index(group, &count) == 0) {
        if (!(segment = add(comm, key)))
            return region_report(ENOMEM, bytes);
        segment->error = region_create(&segment->region, bytes);
        pass_down(comm, key, segment->region.fd);
        region_close_fd(&segment->region);
    }
    if (!segment && !find(comm, ""))
        return WEFT_PENDING;
    if (segment && segment->error)
        return region_report(segment->error, bytes);
    /* The rank that failed gives the warning. */
    if (!segment || !segment->region.base)
        return error_note(WEFT_ERR_UNSUPPORTED, "another rank of this host could not share memory");
    if (segment->region.bytes != bytes)
        return error_note(WEFT_ERR_MISMATCH,
                          "the ranks of this host asked for segments of %zu and of "
                          "%zu bytes",
                          segment->region.bytes, bytes);
    *base = segment->region.base;
    return WEFT_OK;
}

void node_segments_finish(weft_comm_t *comm)
{
    int count;
    if (local_index(&comm->group, &count) == 0)
        pass_down(comm, "", -1);
}

void node_segments_free(weft_comm_t *comm)
{
    LIST_EACH (node, &comm->node_segments) {
        node_segment_t *segment = LIST_OWNER(node, node_segment_t, in_comm);
        list_remove(node);
        region_release(&segment->region);
        free(segment);
    }
}
