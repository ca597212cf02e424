#include "fake.h"

#include "harness.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_tagged.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))
#define MAX_MESSAGE_BYTES 100000
#define MAX_RECEIVES 8
#define MAX_POSTED 1024
#define SCRIBBLE 0x5c
#define MR_MODE (FI_MR_LOCAL | FI_MR_ENDPOINT | FI_MR_ALLOCATED | FI_MR_VIRT_ADDR)

typedef struct region {
    struct fid_mr mr;
    LIST_ENTRY(region) list;
    const char *base;
    size_t bytes;
    uint64_t access;
    const struct fid *bound_to;
    bool enabled;
} region_t;

typedef struct posted {
    void *context;
    const struct fid_ep *ep;
    const region_t *region;
    bool receives;
} posted_t;

/* The provider's own tables, and the copies that its objects are given. */
static struct tables {
    struct fi_ops_fabric fabric;
    struct fi_ops_domain domain;
    struct fi_ops_cq cq;
    struct fi_ops_eq eq;
    struct fi_ops ep;
    struct fi_ops_msg msg;
    struct fi_ops_tagged tagged;
} real, strict;

static LIST_HEAD(, region) regions;
static posted_t posted[MAX_POSTED];
static size_t posted_count;
static struct fi_info *real_info;

fake_t fake;

static void *real_function(const char *name)
{
    void *library = dlopen("libfabric.so.1", RTLD_NOW | RTLD_NOLOAD);
    CHECK(library);
    return dlsym(library, name);
}

#define REAL(function) ((__typeof__(&(function)))real_function(#function))

/* ---- Registration ---- */

bool fake_is_registered(const void *address)
{
    const region_t *region;
    LIST_FOREACH (region, &regions, list)
        if ((uintptr_t)address - (uintptr_t)region->base < region->bytes)
            return true;
    return false;
}

static int region_close(struct fid *fid)
{
    region_t *region = (region_t *)fid;
    for (size_t i = 0; i < posted_count; i++)
        CHECK_THAT(posted[i].region != region, "a registration was closed while in use");
    LIST_REMOVE(region, list);
    free(region);
    fake.registrations_open--;
    return 0;
}

static int region_bind(struct fid *fid, struct fid *ep, uint64_t flags)
{
    CHECK(ep->fclass == FI_CLASS_EP && !flags);
    ((region_t *)fid)->bound_to = ep;
    return 0;
}

static int region_control(struct fid *fid, int command, void *argument)
{
    region_t *region = (region_t *)fid;
    CHECK(command == FI_ENABLE && !argument && region->bound_to);
    region->enabled = true;
    return 0;
}

static int region_open(struct fid *domain, const void *base, size_t bytes, uint64_t access,
                       uint64_t offset, uint64_t key, uint64_t flags, struct fid_mr **mr,
                       void *context)
{
    static struct fi_ops ops = {sizeof(ops), region_close, region_bind, region_control};
    region_t *region;

    CHECK(domain && base && bytes && !offset && !flags && key <= UINT8_MAX);
    if (fake.refuses_payloads && access != (FI_SEND | FI_RECV))
        return -FI_ENOMEM;
    if (base == fake.read_only)
        return -EFAULT;
    LIST_FOREACH (region, &regions, list)
        if (region->mr.key == key)
            return -FI_ENOKEY;
    region = test_malloc(sizeof(*region));
    *region = (region_t){.mr = {{FI_CLASS_MR, context, &ops}, region, key},
                         .base = base,
                         .bytes = bytes,
                         .access = access};
    LIST_INSERT_HEAD(&regions, region, list);
    fake.registrations_made++;
    fake.registrations_open++;
    *mr = &region->mr;
    return 0;
}

/* ---- Operations ---- */

static bool admit(posted_t operation, const char *buffer, size_t bytes)
{
    static unsigned calls;
    const region_t *region = operation.region;
    size_t receives = operation.receives;

    CHECK(operation.context && bytes <= MAX_MESSAGE_BYTES && posted_count < MAX_POSTED);
    CHECK(region && region->enabled && region->bound_to == &operation.ep->fid);
    CHECK(region->access & (operation.receives ? FI_RECV : FI_SEND));
    CHECK(buffer >= region->base && buffer + bytes <= region->base + region->bytes);
    for (size_t i = 0; i < posted_count; i++) {
        CHECK_THAT(posted[i].context != operation.context, "a context is in use twice");
        receives += posted[i].receives && posted[i].ep == operation.ep;
    }
    if (++calls % 7 == 0 || receives > MAX_RECEIVES)
        return false;
    memset(operation.context, SCRIBBLE, sizeof(struct fi_context2));
    posted[posted_count++] = operation;
    return true;
}

static ssize_t settle(ssize_t result)
{
    posted_count -= result != 0;
    return result;
}

static ssize_t strict_send(struct fid_ep *ep, const void *buffer, size_t bytes, void *region,
                           fi_addr_t to, void *context)
{
    return admit((posted_t){context, ep, region, false}, buffer, bytes)
               ? settle(real.msg.send(ep, buffer, bytes, NULL, to, context))
               : -FI_EAGAIN;
}

static ssize_t strict_recv(struct fid_ep *ep, void *buffer, size_t bytes, void *region,
                           fi_addr_t from, void *context)
{
    return admit((posted_t){context, ep, region, true}, buffer, bytes)
               ? settle(real.msg.recv(ep, buffer, bytes, NULL, from, context))
               : -FI_EAGAIN;
}

static ssize_t strict_tsend(struct fid_ep *ep, const void *buffer, size_t bytes, void *region,
                            fi_addr_t to, uint64_t tag, void *context)
{
    CHECK(tag >> 48 == 0);
    return admit((posted_t){context, ep, region, false}, buffer, bytes)
               ? settle(real.tagged.send(ep, buffer, bytes, NULL, to, tag, context))
               : -FI_EAGAIN;
}

static ssize_t strict_trecv(struct fid_ep *ep, void *buffer, size_t bytes, void *region,
                            fi_addr_t from, uint64_t tag, uint64_t ignore, void *context)
{
    return admit((posted_t){context, ep, region, true}, buffer, bytes)
               ? settle(real.tagged.recv(ep, buffer, bytes, NULL, from, tag, ignore, context))
               : -FI_EAGAIN;
}

static void retire(const unsigned char *context)
{
    for (size_t i = 0; i < posted_count; i++) {
        if (posted[i].context != context)
            continue;
        for (size_t at = 0; at < sizeof(struct fi_context2); at++)
            CHECK_THAT(context[at] == SCRIBBLE, "a context was written to while posted");
        posted[i] = posted[--posted_count];
        return;
    }
}

static ssize_t strict_read(struct fid_cq *cq, void *buffer, size_t room)
{
    struct fi_cq_msg_entry *entries = buffer;
    ssize_t count = real.cq.read(cq, buffer, room);

    for (ssize_t i = 0; i < count; i++)
        retire(entries[i].op_context);
    for (ssize_t i = 0; i < count / 2; i++) {
        struct fi_cq_msg_entry early = entries[i];
        entries[i] = entries[count - 1 - i];
        entries[count - 1 - i] = early;
    }
    return count;
}

static ssize_t strict_readerr(struct fid_cq *cq, struct fi_cq_err_entry *entry, uint64_t flags)
{
    ssize_t count = real.cq.readerr(cq, entry, flags);
    if (count == 1)
        retire(entry->op_context);
    return count;
}

/* ---- Objects ---- */

/* Like cxi, it stays open while a registration is bound to it. */
static int ep_close(struct fid *fid)
{
    const region_t *region;

    for (size_t i = posted_count; i--;)
        if (&posted[i].ep->fid == fid)
            posted[i] = posted[--posted_count];
    LIST_FOREACH (region, &regions, list)
        if (region->bound_to == fid)
            return -FI_EBUSY;
    return real.ep.close(fid);
}

static int ep_open(struct fid_domain *domain, struct fi_info *info, struct fid_ep **opened,
                   void *context)
{
    if (info->ep_attr->type != FI_EP_RDM) /* the provider's own, for a connection */
        return real.domain.endpoint(domain, info, opened, context);
    CHECK(info->mode & FI_CONTEXT2);
    CHECK_EQUAL(real.domain.endpoint(domain, real_info, opened, context), 0);
    struct fid_ep *ep = *opened;
    real.ep = strict.ep = *ep->fid.ops;
    real.msg = *ep->msg;
    real.tagged = *ep->tagged;
    strict.ep.close = ep_close;
    strict.msg = (struct fi_ops_msg){.send = strict_send, .recv = strict_recv};
    strict.tagged = (struct fi_ops_tagged){.send = strict_tsend, .recv = strict_trecv};
    ep->fid.ops = &strict.ep;
    ep->msg = &strict.msg;
    ep->tagged = &strict.tagged;
    return 0;
}

static int cq_open(struct fid_domain *domain, struct fi_cq_attr *attributes, struct fid_cq **cq,
                   void *context)
{
    CHECK_THAT(attributes->wait_obj == FI_WAIT_NONE, "fi_trywait does not rearm EFA's descriptor");
    CHECK_EQUAL(real.domain.cq_open(domain, attributes, cq, context), 0);
    real.cq = strict.cq = *(*cq)->ops;
    strict.cq.read = strict_read;
    strict.cq.readerr = strict_readerr;
    (*cq)->ops = &strict.cq;
    return 0;
}

static int domain_open(struct fid_fabric *fabric, struct fi_info *info, struct fid_domain **domain,
                       void *context)
{
    static struct fi_ops_mr registration = {sizeof(registration), region_open};

    CHECK_EQUAL(info->domain_attr->mr_mode, MR_MODE);
    CHECK_EQUAL(real.fabric.domain(fabric, real_info, domain, context), 0);
    real.domain = strict.domain = *(*domain)->ops;
    strict.domain.cq_open = cq_open;
    strict.domain.endpoint = ep_open;
    (*domain)->ops = &strict.domain;
    (*domain)->mr = &registration;
    return 0;
}

static ssize_t eq_readerr(struct fid_eq *eq, struct fi_eq_err_entry *entry, uint64_t flags)
{
    if (!fake.ails)
        return real.eq.readerr(eq, entry, flags);
    *entry = (struct fi_eq_err_entry){.err = FI_ENOBUFS};
    return sizeof(*entry);
}

static int eq_open(struct fid_fabric *fabric, struct fi_eq_attr *attributes, struct fid_eq **eq,
                   void *context)
{
    CHECK_EQUAL(real.fabric.eq_open(fabric, attributes, eq, context), 0);
    real.eq = strict.eq = *(*eq)->ops;
    strict.eq.readerr = eq_readerr;
    (*eq)->ops = &strict.eq;
    return 0;
}

static int counted_trywait(struct fid_fabric *fabric, struct fid **fids, int count)
{
    fake.waits++;
    fake.waits_with_stdin_free += fcntl(STDIN_FILENO, F_GETFD) < 0;
    return real.fabric.trywait(fabric, fids, count);
}

EXPORTED int fi_fabric(struct fi_fabric_attr *attributes, struct fid_fabric **fabric, void *context)
{
    if (!fake.enabled) {
        int error = REAL(fi_fabric)(attributes, fabric, context);
        if (!error && fake.counts_waits && !real.fabric.trywait) {
            real.fabric = strict.fabric = *(*fabric)->ops;
            strict.fabric.trywait = counted_trywait;
            (*fabric)->ops = &strict.fabric;
        }
        return error;
    }
    CHECK_EQUAL(REAL(fi_fabric)(real_info->fabric_attr, fabric, context), 0);
    real.fabric = strict.fabric = *(*fabric)->ops;
    strict.fabric.domain = domain_open;
    strict.fabric.eq_open = eq_open;
    (*fabric)->ops = &strict.fabric;
    return 0;
}

static void rename_provider(struct fi_info *info, const char *name)
{
    free(info->fabric_attr->prov_name);
    info->fabric_attr->prov_name = strdup(name);
}

EXPORTED int fi_getinfo(uint32_t version, const char *node, const char *service, uint64_t flags,
                        const struct fi_info *hints, struct fi_info **found)
{
    if (!fake.enabled)
        return REAL(fi_getinfo)(version, node, service, flags, hints, found);
    if (strcmp(hints->fabric_attr->prov_name, "efa") != 0 || !(hints->mode & FI_CONTEXT2) ||
        (hints->domain_attr->mr_mode & MR_MODE) != MR_MODE)
        return -FI_ENODATA;
    CHECK_EQUAL(hints->tx_attr->op_flags, FI_TRANSMIT_COMPLETE);
    CHECK_THAT((hints->caps & (FI_LOCAL_COMM | FI_REMOTE_COMM)) == FI_REMOTE_COMM,
               "EFA would use its shared memory");

    if (!real_info) {
        struct fi_info *tcp = REAL(fi_dupinfo)(hints);
        rename_provider(tcp, version < FI_VERSION(1, 18) ? "net" : "tcp");
        tcp->tx_attr->op_flags = FI_INJECT_COMPLETE;
        CHECK_EQUAL(REAL(fi_getinfo)(version, "127.0.0.1", NULL, FI_SOURCE, tcp, &real_info), 0);
        REAL(fi_freeinfo)(tcp);
    }
    struct fi_info *info = *found = REAL(fi_dupinfo)(real_info);
    rename_provider(info, "efa");
    info->mode = FI_CONTEXT2;
    info->domain_attr->mr_mode = MR_MODE;
    info->domain_attr->mr_key_size = 1;
    info->ep_attr->max_msg_size = MAX_MESSAGE_BYTES;
    info->ep_attr->mem_tag_format = UINT64_C(0xaaaaaaaaaaaa);
    info->rx_attr->size = MAX_RECEIVES;
    return 0;
}
