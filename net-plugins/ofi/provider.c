/* Chooses the provider and the device, and works out how to drive them. */
#include "hardware.h"
#include "inet.h"
#include "ofi.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define API_VERSION FI_VERSION(1, 18) /* from which EFA uses its RDMA engine unasked */

#define TCP_MESSAGE_BYTES ((size_t)64 << 10) /* up to here a copy costs less than a second send */
#define MAX_PIECE_BYTES ((size_t)1 << 30)
#define TCP_FRAME_RECEIVES 8 /* the kernel holds what follows */
#define NIC_FRAME_RECEIVES 256

typedef struct search {
    const weft_host_t *host;
    const weft_job_t *job;
    const char *preferred_address;
    bool iwarp_only;
    weft_status_t status; /* of the last failure, as is `why` */
    char why[INET_WHY_BYTES + 128];
} search_t;

/* Whether "core" or "core;layer" has this core. */
static bool has_core(const char *name, const char *core)
{
    size_t length = strcspn(name, ";");
    return length == strlen(core) && !strncasecmp(name, core, length);
}

static bool is_tcp(const char *name)
{
    return has_core(name, "tcp") || has_core(name, "net");
}

static struct fi_info *make_hints(const char *name)
{
    struct fi_info *hints = fi_allocinfo();
    if (!hints || !(hints->fabric_attr->prov_name = strdup(name))) {
        fi_freeinfo(hints);
        return NULL;
    }
    /* Unless peers are remote EFA uses shared memory, which leaves files behind a killed rank. */
    hints->caps = FI_MSG | FI_TAGGED | (has_core(name, "efa") ? FI_REMOTE_COMM : 0);
    hints->mode = FI_CONTEXT | FI_CONTEXT2;
    hints->ep_attr->type = FI_EP_RDM;
    hints->tx_attr->msg_order = hints->rx_attr->msg_order = FI_ORDER_SAS;
    /* On TCP a completion that tells of arrival would need the peer's process to answer. */
    hints->tx_attr->op_flags = is_tcp(name) ? FI_INJECT_COMPLETE : FI_TRANSMIT_COMPLETE;
    hints->domain_attr->threading = FI_THREAD_DOMAIN;
    hints->domain_attr->data_progress = FI_PROGRESS_MANUAL;
    hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
    hints->domain_attr->mr_mode =
        FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT;
    return hints;
}

static uint64_t tag_mask_of(const struct fi_info *info)
{
    uint64_t format = info->ep_attr->mem_tag_format;
    return format ? UINT64_MAX >> __builtin_clzll(format) : 0;
}

static bool can_carry_the_job(const search_t *search, const struct fi_info *info)
{
    const char *name = info->fabric_attr->prov_name;

    if (has_core(name, "verbs")) {
        bool iwarp = hardware_is_iwarp(info->domain_attr->name);
        if (iwarp ? search->job->loopback_only : search->iwarp_only)
            return false;
    }
    /* The ranks have not met in a probe, so it can only ask for room for a million. */
    return tag_mask_of(info) >> TAG_COUNT_BITS >= (1 << 20) - 1 && info->rx_attr->size >= 2 &&
           info->ep_attr->max_msg_size >= FRAME_OVERHEAD + WEFT_NET_MIN_EAGER;
}

/* On EFA and Slingshot any NIC reaches any other, so a host's ranks take them in turn. */
static const struct fi_info *take_turns(const search_t *search, const struct fi_info *first)
{
    const struct fi_info *devices[RDMA_MAX_DEVICES] = {first};
    size_t count = 1;

    for (const struct fi_info *info = first; info && count < RDMA_MAX_DEVICES; info = info->next) {
        size_t same = 0;
        while (same < count &&
               strcmp(devices[same]->domain_attr->name, info->domain_attr->name) != 0)
            same++;
        if (same == count && can_carry_the_job(search, info) &&
            !strcmp(info->fabric_attr->prov_name, first->fabric_attr->prov_name))
            devices[count++] = info;
    }
    return devices[search->job->rank > 0 ? (size_t)search->job->rank % count : 0];
}

/* Prefers a provider that has reliable datagrams of its own to one that gets them from a layer. */
static const struct fi_info *pick(const search_t *search, const struct fi_info *list)
{
    const struct fi_info *best = NULL;

    for (const struct fi_info *info = list; info; info = info->next)
        if (can_carry_the_job(search, info) &&
            (!best || (strchr(best->fabric_attr->prov_name, ';') &&
                       !strchr(info->fabric_attr->prov_name, ';'))))
            best = info;
    if (best && (has_core(best->fabric_attr->prov_name, "efa") ||
                 has_core(best->fabric_attr->prov_name, "cxi")))
        return take_turns(search, best);
    return best;
}

static bool choose_address(search_t *search, char text[INET_TEXT_BYTES])
{
    const weft_value_t *filter = search->host->setting(search->job, "WEFT_SOCKET_IFNAME");
    char why[INET_WHY_BYTES];
    inet_list_t list;

    errno = 0;
    if (inet_list(filter->text, search->preferred_address, search->job->loopback_only, &list, why))
        return inet_text(&list.addresses[0], text);
    if (*filter->text && errno != EMFILE && errno != ENFILE && errno != ENOMEM) {
        search->status = WEFT_ERR_INVALID;
        snprintf(search->why, sizeof(search->why), "%s=%.64s: %s; correct or unset it",
                 filter->origin, filter->text, why);
    } else {
        snprintf(search->why, sizeof(search->why), "%s", why);
    }
    return false;
}

/* EFA takes an offer to register buffers as a reason to give up its own cache, so that is made only
 * if it insists. */
static int list_devices(const char *name, const char *address, struct fi_info *hints,
                        struct fi_info **list)
{
    uint32_t version = (uint32_t)smaller(API_VERSION, fi_version());
    if (has_core(name, "efa")) {
        hints->domain_attr->mr_mode &= ~FI_MR_LOCAL;
        int error = fi_getinfo(version, NULL, NULL, 0, hints, list);
        if (error != -FI_ENODATA)
            return error;
        hints->domain_attr->mr_mode |= FI_MR_LOCAL;
    }
    return fi_getinfo(version, address, NULL, address ? FI_SOURCE | FI_NUMERICHOST : 0, hints,
                      list);
}

/* The same device with more capabilities, or NULL. To ask for them at once might bring in a slower
 * layer for messages too. */
static struct fi_info *enhance(const search_t *search, const struct fi_info *plain, uint64_t caps,
                               const char *address)
{
    const char *name = plain->fabric_attr->prov_name;
    struct fi_info *hints = make_hints(name), *list, *found = NULL;

    if (hints)
        hints->caps |= caps;
    if (hints && !list_devices(name, address, hints, &list)) {
        for (const struct fi_info *info = list; info && !found; info = info->next)
            if (!strcmp(info->fabric_attr->prov_name, name) &&
                !strcmp(info->domain_attr->name, plain->domain_attr->name) &&
                info->addr_format == plain->addr_format && can_carry_the_job(search, info))
                found = fi_dupinfo(info);
        fi_freeinfo(list);
    }
    fi_freeinfo(hints);
    return found;
}

static struct fi_info *most_capable(const search_t *search, const struct fi_info *plain,
                                    const char *address)
{
    struct fi_info *info = enhance(search, plain, FI_RMA | FI_ATOMIC, address);

    info = info ? info : enhance(search, plain, FI_RMA, address);
    return info ? info : fi_dupinfo(plain);
}

static struct fi_info *try_provider(search_t *search, const char *name)
{
    char address[INET_TEXT_BYTES];
    struct fi_info *list = NULL;

    search->status = WEFT_ERR_SYSTEM;
    if (is_tcp(name) && !choose_address(search, address))
        return NULL;
    struct fi_info *hints = make_hints(name);
    errno = 0;
    int error =
        hints ? list_devices(name, is_tcp(name) ? address : NULL, hints, &list) : -FI_ENOMEM;
    if (error && errno == EMFILE)
        error = -EMFILE;
    const struct fi_info *best = error ? NULL : pick(search, list);
    struct fi_info *chosen =
        best ? most_capable(search, best, is_tcp(name) ? address : NULL) : NULL;
    fi_freeinfo(hints);
    if (!error)
        fi_freeinfo(list);

    if (error && error != -FI_ENODATA)
        snprintf(search->why, sizeof(search->why), "libfabric cannot list provider %s: %s%s", name,
                 fi_strerror(-error), remedy_for(error));
    else if (!chosen)
        snprintf(search->why, sizeof(search->why),
                 "libfabric %u.%u has no provider %s with ordered, tagged, reliable datagrams on a "
                 "device that the job may use; check `fi_info -p '%s' -t FI_EP_RDM`, FI_PROVIDER "
                 "and " PROVIDER_SETTING,
                 FI_MAJOR(fi_version()), FI_MINOR(fi_version()), name, name);
    return chosen;
}

/* Before 1.18, TCP with reliable datagrams of its own goes by the name "net". */
static struct fi_info *try_tcp(search_t *search)
{
    struct fi_info *info = fi_version() < FI_VERSION(1, 18) ? try_provider(search, "net") : NULL;
    return info ? info : try_provider(search, "tcp");
}

static struct fi_info *try_verbs_then_tcp(search_t *search)
{
    rdma_device_t devices[RDMA_MAX_DEVICES];

    if (rdma_devices_list(devices)) {
        struct fi_info *info = try_provider(search, "verbs");
        if (info)
            return info;
        search->host->log(search->job, WEFT_LOG_WARN,
                          "net plugin ofi uses TCP, though there is the RDMA NIC %s: %s",
                          devices[0].name, search->why);
    }
    return try_tcp(search);
}

static bool keeps_to_loopback(const char *name)
{
    return is_tcp(name) || has_core(name, "verbs") || has_core(name, "efa") ||
           has_core(name, "cxi");
}

static void describe(provider_t *provider, struct fi_info *info)
{
    *provider = (provider_t){.info = info,
                             .is_tcp = is_tcp(info->fabric_attr->prov_name),
                             .is_efa = has_core(info->fabric_attr->prov_name, "efa"),
                             .is_rxm = strstr(info->fabric_attr->prov_name, "ofi_rxm"),
                             .registers = info->domain_attr->mr_mode & FI_MR_LOCAL,
                             .tag_mask = tag_mask_of(info)};
    /* Others offer a descriptor that misses events. EFA rearms its own only in a blocking read,
     * psm3's tells only of work that is done already, and ofi_rxd sends again on timers. */
    provider->needs_polling =
        !provider->is_tcp && !provider->is_rxm && !has_core(info->fabric_attr->prov_name, "cxi");
    bool gathers = provider->is_tcp && !provider->registers && info->tx_attr->iov_limit >= 2;
    provider->piece_bytes = smaller(info->ep_attr->max_msg_size, MAX_PIECE_BYTES);
    provider->message_bytes =
        smaller(gathers ? TCP_MESSAGE_BYTES : COPY_BYTES, provider->piece_bytes - FRAME_OVERHEAD);
    provider->frame_receives = smaller(provider->is_tcp ? TCP_FRAME_RECEIVES : NIC_FRAME_RECEIVES,
                                       info->rx_attr->size / 2);
    provider->payload_receives = info->rx_attr->size - provider->frame_receives;
    snprintf(provider->label, sizeof(provider->label), "provider %s on %s",
             info->fabric_attr->prov_name, info->domain_attr->name);
}

weft_status_t provider_choose(const weft_host_t *host, const weft_job_t *job,
                              const char *preferred_address, provider_t *provider)
{
    const char *named = host->setting(job, PROVIDER_SETTING)->text;
    search_t search = {host, job, preferred_address};
    hardware_t hardware;
    struct fi_info *info;

    if (*named && job->loopback_only && !keeps_to_loopback(named))
        return host->fail(WEFT_ERR_INVALID,
                          PROVIDER_SETTING "=%s may open sockets beyond loopback, to which this "
                                           "job keeps; use tcp, verbs, efa or cxi",
                          named);
    if (*named) {
        info = strcasecmp(named, "tcp") ? try_provider(&search, named) : try_tcp(&search);
    } else if (hardware_find(job->loopback_only, &hardware)) {
        search.iwarp_only = true;
        if (!(info = try_provider(&search, hardware.provider)))
            return host->fail(search.status, "%s device %s is unusable: %s", hardware.fabric,
                              hardware.device, search.why);
    } else {
        info = try_verbs_then_tcp(&search);
    }
    if (!info)
        return host->fail(search.status, "%s", search.why);
    describe(provider, info);
    return WEFT_OK;
}
