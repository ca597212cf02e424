/* Segments that one rank offers and others of its host ask for by id. */
#include "base/error.h"
#include "base/hash.h"
#include "shared.h"

#include <errno.h>
#include <stdlib.h>

#define UNCLAIMED_SECONDS 5.0

/* A peer's segment, from when it is asked for. */
typedef struct mapping {
    list_t in_bucket;
    int peer;
    uint64_t id;
    region_t region; /* without a base until the answer is in */
    int error;
    bool claimed; /* a plugin has its address */
    double unasked;
} mapping_t;

weft_status_t segment_offer(context_t *context, size_t bytes, bool for_many, segment_t **offered)
{
    segment_t *segment = malloc(sizeof(*segment));
    int error = segment ? region_create(&segment->region, bytes) : ENOMEM;
    if (error) {
        free(segment);
        return region_report(error, bytes);
    }
    segment->id = ++context->segment_count;
    segment->for_many = for_many;
    list_append(&context->segments, &segment->in_context);
    *offered = segment;
    return WEFT_OK;
}

weft_status_t segment_create(const weft_job_t *job, size_t bytes, uint64_t *id, void **base)
{
    segment_t *segment = NULL;
    weft_status_t status = segment_offer(context_of(job), bytes, false, &segment);
    if (segment) {
        *id = segment->id;
        *base = segment->region.base;
    }
    return status;
}

void on_segment_wanted(arrival_t *arrival)
{
    context_t *context = arrival->context;
    uint64_t id = wire_get_u64(&arrival->in);
    if (arrival->in.bad || !context_shares_host(context, arrival->rank))
        return;
    segment_t *found = NULL;
    LIST_EACH (node, &context->segments) {
        segment_t *segment = LIST_OWNER(node, segment_t, in_context);
        if (segment->id == id && segment->region.fd >= 0)
            found = segment;
    }
    notice_t notice;
    notice_begin(&notice, NOTICE_SEGMENT, 0);
    wire_put_u64(&notice.out, id);
    wire_put_u32(&notice.out, found != NULL);
    notice_send_to(context, arrival->rank, &notice, found ? found->region.fd : -1);
    if (found && !found->for_many)
        region_close_fd(&found->region);
}

static list_t *bucket_of(context_t *context, int peer, uint64_t id)
{
    return &context->mappings[hash_add(id, (uint64_t)peer << 32) % CONTEXT_MAPPING_BUCKETS];
}

static mapping_t *mapping_find(context_t *context, int peer, uint64_t id)
{
    const list_t *bucket = bucket_of(context, peer, id);
    LIST_EACH (node, bucket) {
        mapping_t *mapping = LIST_OWNER(node, mapping_t, in_bucket);
        if (mapping->id == id && mapping->peer == peer)
            return mapping;
    }
    return NULL;
}

static void mapping_free(context_t *context, mapping_t *mapping)
{
    context->unclaimed_mappings -= !mapping->claimed;
    list_remove(&mapping->in_bucket);
    region_release(&mapping->region);
    free(mapping);
}

void on_segment(arrival_t *arrival)
{
    uint64_t id = wire_get_u64(&arrival->in);
    bool exists = wire_get_u32(&arrival->in);
    mapping_t *mapping = mapping_find(arrival->context, arrival->rank, id);
    if (!arrival->in.bad && mapping && !mapping->region.base)
        mapping->error = exists ? region_map(&mapping->region, arrival->fd) : ENOENT;
}

static weft_status_t mapping_ask(context_t *context, int peer, uint64_t id, size_t bytes)
{
    if (peer == context->job.view.rank || !context_shares_host(context, peer))
        return error_note(WEFT_ERR_PLUGIN, "job rank %d is not another rank of this host", peer);
    mapping_t *mapping = malloc(sizeof(*mapping));
    if (!mapping)
        return region_report(ENOMEM, bytes);
    *mapping = (mapping_t){.peer = peer, .id = id, .region.fd = -1};
    list_append(bucket_of(context, peer, id), &mapping->in_bucket);
    context->unclaimed_mappings++;
    notice_t notice;
    notice_begin(&notice, NOTICE_SEGMENT_WANTED, 0);
    wire_put_u64(&notice.out, id);
    notice_send_to(context, peer, &notice, -1);
    return WEFT_PENDING;
}

/* Sets `*claimed` only if it gives WEFT_OK. `bytes` is for messages. */
static weft_status_t mapping_claim(context_t *context, int peer, uint64_t id, size_t bytes,
                                   mapping_t **claimed)
{
    mapping_t *mapping = mapping_find(context, peer, id);
    if (!mapping)
        return mapping_ask(context, peer, id, bytes);
    if (mapping->region.base) {
        context->unclaimed_mappings -= !mapping->claimed;
        mapping->claimed = true;
        *claimed = mapping;
        return WEFT_OK;
    }
    mapping->unasked = 0;
    int error = mapping->error;
    if (!error && !notices_end_of(context, peer))
        return WEFT_PENDING;
    mapping_free(context, mapping);
    if (error && error != ENOENT)
        return region_report(error, bytes);
    return error_note(WEFT_ERR_PEER, "job rank %d no longer has the memory that it offered", peer);
}

weft_status_t segment_attach(const weft_job_t *job, int peer, uint64_t id, size_t bytes,
                             void **base)
{
    mapping_t *mapping = NULL;
    weft_status_t status = mapping_claim(context_of(job), peer, id, bytes, &mapping);
    if (!mapping)
        return status;
    size_t found = mapping->region.bytes;
    if (found != bytes) {
        mapping_free(context_of(job), mapping);
        return error_note(WEFT_ERR_MISMATCH,
                          "job rank %d offered a segment of %zu bytes where %zu were expected",
                          peer, found, bytes);
    }
    *base = mapping->region.base;
    return WEFT_OK;
}

weft_status_t shared_map(const weft_job_t *job, int peer, weft_shared_ref_t ref, size_t bytes,
                         void **address)
{
    mapping_t *mapping = NULL;
    weft_status_t status = mapping_claim(context_of(job), peer, ref.segment, bytes, &mapping);
    if (!mapping)
        return status;
    if (ref.offset > mapping->region.bytes || bytes > mapping->region.bytes - ref.offset)
        return error_note(WEFT_ERR_PLUGIN, "job rank %d named a range outside its shared memory",
                          peer);
    *address = mapping->region.base + ref.offset;
    return WEFT_OK;
}

static void segment_free(segment_t *segment)
{
    list_remove(&segment->in_context);
    region_release(&segment->region);
    free(segment);
}

void segment_release(const weft_job_t *job, void *base)
{
    context_t *context = context_of(job);
    if (!base)
        return;
    LIST_EACH (node, &context->segments) {
        segment_t *segment = LIST_OWNER(node, segment_t, in_context);
        if (segment->region.base == base)
            segment_free(segment);
    }
    for (int i = 0; i < CONTEXT_MAPPING_BUCKETS; i++) {
        LIST_EACH (node, &context->mappings[i]) {
            mapping_t *mapping = LIST_OWNER(node, mapping_t, in_bucket);
            if (mapping->region.base == base)
                mapping_free(context, mapping);
        }
    }
}

void segments_expire(context_t *context, double elapsed)
{
    for (int i = 0; context->unclaimed_mappings && i < CONTEXT_MAPPING_BUCKETS; i++) {
        LIST_EACH (node, &context->mappings[i]) {
            mapping_t *mapping = LIST_OWNER(node, mapping_t, in_bucket);
            mapping->unasked += elapsed;
            if (!mapping->claimed && mapping->unasked > UNCLAIMED_SECONDS)
                mapping_free(context, mapping);
        }
    }
}

void segments_free(context_t *context)
{
    LIST_EACH (node, &context->segments)
        segment_free(LIST_OWNER(node, segment_t, in_context));
    for (int i = 0; i < CONTEXT_MAPPING_BUCKETS; i++)
        LIST_EACH (node, &context->mappings[i])
            mapping_free(context, LIST_OWNER(node, mapping_t, in_bucket));
}
