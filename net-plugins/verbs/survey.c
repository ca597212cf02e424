/* Finds the ports that a rank can use. */
#include "descriptors.h"
#include "filter.h"
#include "gid.h"
#include "partition.h"
#include "verbs.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DESCRIPTORS_TO_LIST 4
/* libibverbs refuses a longer array. Only the entries that are in use need room there. */
#define MOST_GIDS (UINT16_MAX / sizeof(struct ibv_gid_entry))

typedef struct survey {
    net_t *net;
    const char *filter;
    bool warns;
    struct ibv_device **listed;
    int rails; /* ports that pass the filter; those that are down count, or the rest would shift */
    char why[WHY_BYTES];
} survey_t;

/* Sysfs has the rate as text, with every speed and width that the kernel knows. */
static uint32_t read_megabits(const nic_t *nic)
{
    char file[32], text[64];
    snprintf(file, sizeof(file), "ports/%d/rate", nic->port);
    long gigabits = strtol(rdma_device_read(nic->device.name, file, text, sizeof(text)), NULL, 10);
    return (uint32_t)MAX(gigabits, 1) * 1000;
}

static bool choose_gid(nic_t *nic, int table_length, char why[WHY_BYTES])
{
    const weft_value_t *given = nic->net->settings[VERBS_GID_INDEX];
    int only = nic->card.is_roce ? (int)given->number : 0, best = 0;
    size_t capacity = MIN((size_t)table_length * nic->limits.phys_port_cnt, MOST_GIDS);
    struct ibv_gid_entry *table = calloc(capacity, sizeof(*table));
    ssize_t count = table ? ibv_query_gid_table(nic->context, table, capacity, 0) : -ENOMEM;
    struct ifaddrs *addresses = NULL;
    if (count > 1 && only < 0)
        getifaddrs(&addresses);
    for (ssize_t i = 0; i < count; i++) {
        const struct ibv_gid_entry *entry = &table[i];
        if (entry->port_num == nic->port && entry->gid_index <= UINT8_MAX &&
            (only < 0 || entry->gid_index == (uint32_t)only) &&
            gid_merit(entry, addresses) > best) {
            best = gid_merit(entry, addresses);
            nic->gid_index = (uint8_t)entry->gid_index;
            memcpy(nic->card.gid, entry->gid.raw, sizeof(nic->card.gid));
        }
    }
    freeifaddrs(addresses);
    free(table);
    errno = (int)-count;
    if (count < 0)
        explain_errno(why, nic->card.name, "read the GID table", 0);
    else if (!best && nic->card.is_roce && only >= 0)
        snprintf(why, WHY_BYTES, "%s has no GID at index %d; correct or unset %s", nic->card.name,
                 only, given->origin);
    else if (!best)
        snprintf(why, WHY_BYTES, "%s has no GID; give its network interface an address",
                 nic->card.name);
    return best;
}

static bool choose_partition(nic_t *nic, int table_length, char why[WHY_BYTES])
{
    const weft_value_t *given = nic->net->settings[VERBS_PKEY_INDEX];
    nic->card.pkey = partition_choose(nic->context, nic->port, table_length, (int)given->number,
                                      &nic->pkey_index);
    if (!nic->card.pkey && given->number >= 0)
        snprintf(why, WHY_BYTES, "%s has no P_Key at index %d; give %s an index, not the key",
                 nic->card.name, (int)given->number, given->origin);
    else if (!nic->card.pkey)
        snprintf(why, WHY_BYTES, "%s is in no partition; check the subnet manager", nic->card.name);
    return nic->card.pkey;
}

bool survey_refresh(nic_t *nic, char why[WHY_BYTES])
{
    struct ibv_port_attr port;
    if ((errno = ibv_query_port(nic->context, nic->port, &port))) {
        explain_errno(why, nic->card.name, "query the port", 0);
        return false;
    }
    if (port.state != IBV_PORT_ACTIVE) {
        snprintf(why, WHY_BYTES, "%s is not active but %s; %s", nic->card.name,
                 ibv_port_state_str(port.state),
                 port.state == IBV_PORT_DOWN ? "check its cable and network interface"
                                             : "check that a subnet manager runs");
        return false;
    }
    nic->card.is_roce = port.link_layer == IBV_LINK_LAYER_ETHERNET;
    nic->card.needs_gid = nic->card.is_roce || (port.flags & IBV_QPF_GRH_REQUIRED);
    nic->card.lid = port.lid;
    nic->card.mtu = (uint8_t)port.active_mtu;
    nic->card.reads =
        (uint8_t)MIN(MIN(nic->limits.max_qp_rd_atom, nic->limits.max_qp_init_rd_atom), MOST_READS);
    nic->card.megabits = read_megabits(nic);
    return choose_gid(nic, port.gid_tbl_len, why) &&
           (nic->card.is_roce || choose_partition(nic, port.pkey_tbl_len, why));
}

static bool open_port(survey_t *survey, nic_t *nic)
{
    struct ibv_device **found = survey->listed;
    while (*found && strcmp(ibv_get_device_name(*found), nic->device.name) != 0)
        found++;
    if (!*found) {
        snprintf(survey->why, WHY_BYTES,
                 "libibverbs does not list %s; install its provider (ibverbs-providers), load "
                 "ib_uverbs, and in a container pass in /dev/infiniband",
                 nic->device.name);
        return false;
    }
    if (!(nic->context = ibv_open_device(*found))) {
        explain_errno(survey->why, nic->device.name, "open the device", 0);
        return false;
    }
    if ((errno = ibv_query_device(nic->context, &nic->limits)))
        explain_errno(survey->why, nic->device.name, "query the device", 0);
    else if (survey_refresh(nic, survey->why))
        return true;
    ibv_close_device(nic->context);
    return false;
}

/* ib and ib-cast warn in the same words, so that a host with both prints them once. */
static void add_ports(survey_t *survey, const rdma_device_t *device)
{
    net_t *net = survey->net;
    uint32_t before = net->nic_count;
    bool tried = false;
    for (int port = 1; port <= UINT8_MAX && rdma_port_state(device->name, port); port++) {
        filter_match_t match = filter_match(survey->filter, device->name, port);
        if (!match.passes)
            continue;
        int rail = match.rail == FILTER_NOT_GIVEN ? survey->rails : match.rail;
        survey->rails++;
        tried = true;
        if (net->nic_count == MAX_NICS) {
            snprintf(survey->why, WHY_BYTES, "a rank uses at most %d ports", MAX_NICS);
            continue;
        }
        nic_t *nic = &net->nics[net->nic_count];
        *nic = (nic_t){net, *device, .index = (uint8_t)net->nic_count, .port = (uint8_t)port,
                       .card = {.rail = (int16_t)rail, .plane = (int16_t)match.plane}};
        snprintf(nic->card.name, sizeof(nic->card.name), "%.20s:%d", device->name, nic->port);
        net->nic_count += open_port(survey, nic);
    }
    if (tried && net->nic_count == before && survey->warns)
        net->host->log(net->job, WEFT_LOG_WARN,
                       "the RDMA NIC %s is left out: %s; WEFT_IB_HCA=^=%s silences this",
                       device->name, survey->why, device->name);
}

static weft_status_t report_no_match(const net_t *net, const rdma_device_t *devices, size_t count)
{
    const weft_value_t *filter = net->settings[VERBS_HCA];
    char names[512] = "";
    for (size_t i = 0, used = 0; i < count && used < sizeof(names); i++)
        used += (size_t)snprintf(names + used, sizeof(names) - used, "%s%s", i ? ", " : "",
                                 devices[i].name);
    return net->host->fail(filter_selects(filter->text) ? WEFT_ERR_INVALID : WEFT_ERR_UNSUPPORTED,
                           "%s=%s leaves no InfiniBand or RoCE port of %s; correct or unset it",
                           filter->origin, filter->text, names);
}

/* Short of descriptors, libibverbs prints complaints and finds nothing, without saying why. */
static struct ibv_device **list_devices(void)
{
    int spare[DESCRIPTORS_TO_LIST], count = 0;
    while (count < DESCRIPTORS_TO_LIST && (spare[count] = open("/", O_PATH | O_CLOEXEC)) >= 0)
        count++;
    bool enough = count == DESCRIPTORS_TO_LIST;
    while (count)
        close(spare[--count]);
    return enough ? ibv_get_device_list(NULL) : NULL;
}

weft_status_t survey_open(net_t *net, bool warns)
{
    struct ibv_device *none = NULL, **listed = list_devices();
    if (!listed && errno != ENOSYS) /* that means no ib_uverbs, which each device reports */
        return explain_failure(net, NULL, "list the RDMA devices", 0);
    /* Older kernels give the child of a fork the pages that a NIC is using, unless libibverbs is
     * told before anything registers memory, as some providers do when they open a device. On newer
     * ones that would only take those pages from the child. */
    net->cannot_register = ibv_is_fork_initialized() == IBV_FORK_DISABLED && ibv_fork_init() != 0;
    survey_t survey = {net, net->settings[VERBS_HCA]->text, warns, listed ? listed : &none};

    rdma_device_t devices[RDMA_MAX_DEVICES];
    size_t count = rdma_devices_list(devices);
    bool only_ainic = false;
    for (size_t i = 0; i < count && verbs_hooks.prefers_ainic; i++)
        only_ainic |= devices[i].is_ainic &&
                      filter_match(survey.filter, devices[i].name, FILTER_ANY_PORT).passes;
    net->nics = calloc(MAX_NICS, sizeof(*net->nics));
    for (size_t i = 0; i < count && net->nics; i++)
        if (devices[i].fabric == RDMA_FABRIC_VERBS && (devices[i].is_ainic || !only_ainic))
            add_ports(&survey, &devices[i]);
    if (listed)
        ibv_free_device_list(listed);

    if (net->nic_count)
        return WEFT_OK;
    if (!net->nics)
        return net->host->fail(WEFT_ERR_NO_MEMORY, "out of memory for the list of NICs");
    survey_close(net);
    return survey.rails ? net->host->fail(WEFT_ERR_UNSUPPORTED, "%s", survey.why)
                        : report_no_match(net, devices, count);
}

void survey_close(net_t *net)
{
    for (uint32_t i = 0; i < net->nic_count; i++)
        ibv_close_device(net->nics[i].context);
    free(net->nics);
    net->nics = NULL;
    net->nic_count = 0;
}
