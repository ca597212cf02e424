#include "census.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HOST_MIN_WIRE_BYTES 36

static bool reserve(census_t *census, int ranks, int hosts)
{
    int *host_of = reallocarray(census->host_of, (size_t)ranks, sizeof(*host_of));
    if (host_of)
        census->host_of = host_of;
    uint16_t *ports = reallocarray(census->ports, (size_t)ranks, sizeof(*ports));
    if (ports)
        census->ports = ports;
    host_t *more_hosts = reallocarray(census->hosts, (size_t)hosts, sizeof(*more_hosts));
    if (more_hosts)
        census->hosts = more_hosts;
    return host_of && ports && more_hosts;
}

void census_free(census_t *census)
{
    free(census->host_of);
    free(census->ports);
    free(census->hosts);
    memset(census, 0, sizeof(*census));
}

bool census_of_one(census_t *census, int rank, const host_t *host, uint16_t port)
{
    census_free(census);
    if (!reserve(census, 1, 1))
        return false;
    census->first = rank;
    census->ranks = census->host_count = 1;
    census->host_of[0] = 0;
    census->ports[0] = port;
    census->hosts[0] = *host;
    return true;
}

typedef struct known_host {
    uint64_t id;
    int index;
} known_host_t;

static int by_id(const void *left, const void *right)
{
    uint64_t a = ((const known_host_t *)left)->id, b = ((const known_host_t *)right)->id;

    return (a > b) - (a < b);
}

/* Only the `known` hosts, which are sorted, can be the same as this one. */
static int add_host(census_t *census, const known_host_t *known, size_t count, const host_t *host)
{
    const known_host_t *found =
        bsearch(&(known_host_t){host->id}, known, count, sizeof(*known), by_id);

    if (!found) {
        census->hosts[census->host_count] = *host;
        return census->host_count++;
    }
    host_t *same = &census->hosts[found->index];
    CPU_OR(&same->cpus, &same->cpus, &host->cpus);
    if (same->quota && (!host->quota || host->quota > same->quota))
        same->quota = host->quota;
    return found->index;
}

static bool add_hosts(census_t *census, const census_t *more, int *renumbered)
{
    size_t count = (size_t)census->host_count;
    known_host_t *known = calloc(count + 1, sizeof(*known));

    if (!known)
        return false;
    for (int i = 0; i < census->host_count; i++)
        known[i] = (known_host_t){census->hosts[i].id, i};
    qsort(known, count, sizeof(*known), by_id);
    for (int i = 0; i < more->host_count; i++)
        renumbered[i] = add_host(census, known, count, &more->hosts[i]);
    free(known);
    return true;
}

bool census_append(census_t *census, const census_t *more)
{
    if (more->first != census->first + census->ranks ||
        !reserve(census, census->ranks + more->ranks, census->host_count + more->host_count))
        return false;
    int *renumbered = calloc((size_t)more->host_count, sizeof(*renumbered));
    bool added = renumbered && add_hosts(census, more, renumbered);
    for (int i = 0; added && i < more->ranks; i++) {
        census->host_of[census->ranks] = renumbered[more->host_of[i]];
        census->ports[census->ranks++] = more->ports[i];
    }
    free(renumbered);
    return added;
}

typedef struct load {
    host_t *host;
    int ranks;
} load_t;

static int by_machine(const void *left, const void *right)
{
    uint64_t a = ((const load_t *)left)->host->machine, b = ((const load_t *)right)->host->machine;

    return (a > b) - (a < b);
}

static double rate_machine(const load_t *loads, int count)
{
    cpu_set_t cpus;
    double ranks = 0, crowding = 0;

    CPU_ZERO(&cpus);
    for (const load_t *load = loads; load < loads + count; load++) {
        CPU_OR(&cpus, &cpus, &load->host->cpus);
        ranks += load->ranks;
        crowding = fmax(crowding, load->ranks / fmax(CPU_COUNT(&load->host->cpus), 1));
        if (load->host->quota)
            crowding = fmax(crowding, load->ranks / ceil(load->host->quota / 1e3));
    }
    crowding = fmax(crowding, ranks / fmax(CPU_COUNT(&cpus), 1));
    for (const load_t *load = loads; load < loads + count; load++) {
        load->host->crowded = crowding > 1;
        CPU_ZERO(&load->host->cpus);
    }
    return crowding;
}

bool census_rate(census_t *census)
{
    int hosts = census->host_count;
    load_t *loads = calloc((size_t)hosts, sizeof(*loads));

    if (!loads)
        return false;
    for (int i = 0; i < hosts; i++)
        loads[i].host = &census->hosts[i];
    for (int i = 0; i < census->ranks; i++)
        loads[census->host_of[i]].ranks++;
    qsort(loads, (size_t)hosts, sizeof(*loads), by_machine);
    census->crowding = 0;
    for (int first = 0, end = 0; first < hosts; first = end) {
        while (end < hosts && by_machine(&loads[first], &loads[end]) == 0)
            end++;
        census->crowding = fmax(census->crowding, rate_machine(loads + first, end - first));
    }
    free(loads);
    return true;
}

const host_t *census_host(const census_t *census, int rank)
{
    if (rank < census->first || rank - census->first >= census->ranks)
        return NULL;
    return &census->hosts[census->host_of[rank - census->first]];
}

const char *census_name(const census_t *census, int rank, char text[RANK_NAME_BYTES])
{
    const host_t *host = census_host(census, rank);

    if (host)
        snprintf(text, RANK_NAME_BYTES, "rank %d (host %s)", rank, host->name);
    else
        snprintf(text, RANK_NAME_BYTES, "rank %d", rank);
    return text;
}

/* ---- On the wire ---- */

size_t census_bytes(int ranks, int hosts)
{
    return sizeof(census_t) + (size_t)ranks * (sizeof(int) + sizeof(uint16_t)) +
           (size_t)hosts * (HOST_MIN_WIRE_BYTES + sizeof(host_t));
}

static void write_host(const host_t *host, wire_writer_t *out)
{
    uint32_t cpu_bytes = CPU_COUNT(&host->cpus) ? sizeof(host->cpus) : 0;

    wire_put_u64(out, host->id);
    wire_put_u64(out, host->machine);
    wire_put_u32(out, host->crowded);
    wire_put_u32(out, host->quota);
    wire_put_u32(out, cpu_bytes);
    wire_put(out, &host->cpus, cpu_bytes);
    wire_put_text(out, host->name);
    wire_put_u32(out, (uint32_t)host->address_count);
    wire_put(out, host->addresses, host->address_count * sizeof(inet_address_t));
}

static void read_host(host_t *host, wire_reader_t *in)
{
    *host = (host_t){.id = wire_get_u64(in)};
    host->machine = wire_get_u64(in);
    host->crowded = wire_get_index(in, 2);
    host->quota = wire_get_u32(in);
    wire_get(in, &host->cpus, (size_t)wire_get_index(in, sizeof(host->cpus) + 1));
    wire_get_text(in, host->name, sizeof(host->name));
    host->address_count = (size_t)wire_get_index(in, INET_MAX_ADDRESSES + 1);
    wire_get(in, host->addresses, host->address_count * sizeof(inet_address_t));
    in->bad |= !inet_valid(host->addresses, host->address_count);
}

void census_write(const census_t *census, wire_writer_t *out)
{
    wire_put_u32(out, (uint32_t)census->first);
    wire_put_u32(out, (uint32_t)census->ranks);
    wire_put_u32(out, (uint32_t)census->host_count);
    wire_put(out, &census->crowding, sizeof(census->crowding));
    for (int i = 0; i < census->host_count; i++)
        write_host(&census->hosts[i], out);
    wire_put(out, census->host_of, (size_t)census->ranks * sizeof(*census->host_of));
    wire_put(out, census->ports, (size_t)census->ranks * sizeof(*census->ports));
}

bool census_read(census_t *census, wire_reader_t *in, int first, int ranks)
{
    census_free(census);
    if (wire_get_u32(in) != (uint32_t)first || wire_get_u32(in) != (uint32_t)ranks)
        return false;
    int hosts = wire_get_index(in, ranks + 1), seen = 0;
    if (hosts == 0 || (size_t)hosts > in->left / HOST_MIN_WIRE_BYTES ||
        !reserve(census, ranks, hosts))
        return false;
    wire_get(in, &census->crowding, sizeof(census->crowding));
    for (int i = 0; i < hosts; i++)
        read_host(&census->hosts[i], in);
    for (int i = 0; i < ranks; i++) {
        census->host_of[i] = wire_get_index(in, seen < hosts ? seen + 1 : hosts);
        seen += census->host_of[i] == seen;
    }
    wire_get(in, census->ports, (size_t)ranks * sizeof(*census->ports));
    if (in->bad || in->left > 0 || seen != hosts ||
        !(census->crowding >= 0 && census->crowding <= ranks))
        return false;
    census->first = first;
    census->ranks = ranks;
    census->host_count = hosts;
    return true;
}
