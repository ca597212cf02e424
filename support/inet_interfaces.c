/* Listing, filtering and ranking this host's addresses. */
#include "inet.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <linux/if.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SEPARATORS ", \t\r\n"
#define NO_MATCH (-1)
/* More addresses than this, of one family on one interface, queue behind all other interfaces. */
#define FAIR_SHARE 2

typedef struct filter {
    const char *names;
    bool excludes, exact;
} filter_t;

/* What addresses are sorted by, most telling first. Lower is better. */
enum {
    KEY_NOT_THE_PREFERRED,
    KEY_SURPLUS,
    KEY_OTHER_INTERFACE,
    KEY_FILTER,
    KEY_KIND,
    KEY_ORDER,
    KEYS
};
enum {
    KIND_INFINIBAND,
    KIND_ORDINARY,
    KIND_LINK_LOCAL,
    KIND_BRIDGE,
    KIND_LOOPBACK
};

typedef struct candidate {
    inet_address_t address;
    const char *name;
    int keys[KEYS];
} candidate_t;

static filter_t filter_parse(const char *text)
{
    size_t marks = strspn(text, "^=" SEPARATORS);

    return (filter_t){.names = text + marks,
                      .excludes = memchr(text, '^', marks) != NULL,
                      .exact = memchr(text, '=', marks) != NULL};
}

/* The position of the first name that matches. People repeat the marks, as in ^lo,^docker. */
static int filter_find(const filter_t *filter, const char *interface)
{
    const char *name = filter->names;

    for (int position = 0; *name; position++) {
        size_t length = strcspn(name, SEPARATORS);
        if (strncasecmp(name, interface, length) == 0 && (!filter->exact || !interface[length]))
            return position;
        name += length;
        name += strspn(name, "^=" SEPARATORS);
    }
    return NO_MATCH;
}

static bool filter_selects(const filter_t *filter)
{
    return *filter->names && !filter->excludes;
}

static int filter_rank(const filter_t *filter, const char *interface)
{
    int position = filter_find(filter, interface);

    if (filter_selects(filter))
        return position;
    return position == NO_MATCH ? 0 : NO_MATCH;
}

static uint8_t prefix_bits(const struct sockaddr *netmask, int version)
{
    const uint8_t *mask = version == 4 ? (const uint8_t *)&((struct sockaddr_in *)netmask)->sin_addr
                                       : ((const struct sockaddr_in6 *)netmask)->sin6_addr.s6_addr;
    int bits = 0;

    for (int i = 0; i < (version == 4 ? 4 : 16); i++)
        bits += __builtin_popcount(mask[i]);
    return (uint8_t)bits;
}

static bool usable_address(const struct ifaddrs *entry, inet_address_t *address)
{
    /* IFF_RUNNING can follow the carrier by a second. */
    if (!(entry->ifa_flags & IFF_UP) ||
        !(entry->ifa_flags & (IFF_RUNNING | IFF_LOWER_UP | IFF_LOOPBACK)) || !entry->ifa_addr ||
        !inet_from_sockaddr(entry->ifa_addr, address))
        return false;
    if (entry->ifa_netmask)
        address->prefix = prefix_bits(entry->ifa_netmask, address->version);
    bool link_local = address->bytes[0] == 0xfe && (address->bytes[1] & 0xc0) == 0x80;
    return address->version == 4 || !link_local;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static int kind_of(const char *name, const inet_address_t *address)
{
    if (inet_is_loopback(address))
        return KIND_LOOPBACK;
    if (starts_with(name, "docker") || starts_with(name, "virbr"))
        return KIND_BRIDGE;
    if (address->version == 4 && address->bytes[0] == 169 && address->bytes[1] == 254)
        return KIND_LINK_LOCAL;
    return starts_with(name, "ib") ? KIND_INFINIBAND : KIND_ORDINARY;
}

static size_t gather(const struct ifaddrs *entries, const filter_t *filter, candidate_t *candidates)
{
    size_t count = 0;

    for (const struct ifaddrs *entry = entries; entry; entry = entry->ifa_next) {
        candidate_t next = {.name = entry->ifa_name};
        next.keys[KEY_FILTER] = filter_rank(filter, next.name);
        if (next.keys[KEY_FILTER] == NO_MATCH || !usable_address(entry, &next.address))
            continue;
        int siblings = 0;
        for (size_t i = 0; i < count; i++)
            siblings += candidates[i].address.version == next.address.version &&
                        strcmp(candidates[i].name, next.name) == 0;
        next.keys[KEY_SURPLUS] = siblings >= FAIR_SHARE;
        next.keys[KEY_KIND] = kind_of(next.name, &next.address);
        next.keys[KEY_ORDER] = (int)count;
        candidates[count++] = next;
    }
    return count;
}

/* Moves the candidates that are, or are not, loopback to the front and counts them. If there are
 * none, nothing moves. */
static size_t keep(candidate_t *candidates, size_t count, bool loopback)
{
    size_t kept = 0;

    for (size_t i = 0; i < count; i++)
        if (inet_is_loopback(&candidates[i].address) == loopback)
            candidates[kept++] = candidates[i];
    return kept;
}

static void mark_preferred(candidate_t *candidates, size_t count, const char *text)
{
    inet_address_t preferred = {.version = strchr(text, ':') ? 6 : 4};
    const char *interface = "";

    if (inet_pton(preferred.version == 4 ? AF_INET : AF_INET6, text, preferred.bytes) != 1)
        return;
    for (candidate_t *each = candidates; each < candidates + count; each++) {
        each->keys[KEY_NOT_THE_PREFERRED] = !inet_equal(&each->address, &preferred);
        if (!each->keys[KEY_NOT_THE_PREFERRED])
            interface = each->name;
    }
    for (candidate_t *each = candidates; each < candidates + count; each++) {
        each->address.preferred = strcmp(each->name, interface) == 0;
        each->keys[KEY_OTHER_INTERFACE] = !each->address.preferred;
    }
}

static int compare_candidates(const void *left, const void *right)
{
    const candidate_t *a = left, *b = right;

    for (int key = 0; key < KEYS; key++)
        if (a->keys[key] != b->keys[key])
            return a->keys[key] - b->keys[key];
    return 0;
}

static void fill_list(const candidate_t *candidates, size_t count, inet_list_t *list)
{
    *list = (inet_list_t){.count = count < INET_MAX_ADDRESSES ? count : INET_MAX_ADDRESSES};
    for (size_t i = 0; i < list->count; i++) {
        uint8_t first = 0;
        while (strcmp(candidates[first].name, candidates[i].name) != 0)
            first++;
        list->addresses[i] = candidates[i].address;
        list->addresses[i].interface = first;
        snprintf(list->names[i], IF_NAMESIZE, "%s", candidates[i].name);
    }
}

static bool interface_usable(const struct ifaddrs *entries, const char *name)
{
    inet_address_t address;

    for (const struct ifaddrs *entry = entries; entry; entry = entry->ifa_next)
        if (strcmp(entry->ifa_name, name) == 0 && usable_address(entry, &address))
            return true;
    return false;
}

static void explain(const struct ifaddrs *entries, const char *cause, char why[INET_WHY_BYTES])
{
    int used = snprintf(why, INET_WHY_BYTES, "%s; this host has", cause);

    for (const struct ifaddrs *entry = entries; entry && used < INET_WHY_BYTES;
         entry = entry->ifa_next) {
        const struct ifaddrs *first = entries;
        while (first != entry && strcmp(first->ifa_name, entry->ifa_name) != 0)
            first = first->ifa_next;
        if (first != entry)
            continue;
        const char *state = interface_usable(entries, entry->ifa_name) ? ""
                            : entry->ifa_flags & IFF_RUNNING           ? " (no address)"
                                                                       : " (down)";
        used += snprintf(why + used, (size_t)(INET_WHY_BYTES - used), "%s %s%s",
                         entry == entries ? "" : ",", entry->ifa_name, state);
    }
}

static size_t choose(const struct ifaddrs *entries, const char *filter_text, bool loopback_only,
                     candidate_t *candidates, char why[INET_WHY_BYTES])
{
    filter_t filter = filter_parse(filter_text);
    size_t count = gather(entries, &filter, candidates);

    if (count == 0) {
        explain(entries,
                *filter.names ? "no usable interface matches"
                              : "no interface is up with an address",
                why);
    } else if (loopback_only) {
        count = keep(candidates, gather(entries, &(filter_t){.names = ""}, candidates), true);
        if (count == 0)
            explain(entries, "the loopback interface is not up", why);
    } else if (!filter_selects(&filter)) {
        size_t beyond_loopback = keep(candidates, count, false);
        count = beyond_loopback ? beyond_loopback : count;
    }
    return count;
}

bool inet_list(const char *filter, const char *preferred, bool loopback_only, inet_list_t *list,
               char why[INET_WHY_BYTES])
{
    struct ifaddrs *entries;
    size_t capacity = 1, count = 0;

    if (getifaddrs(&entries) != 0) {
        snprintf(why, INET_WHY_BYTES, "cannot list the network interfaces: %m");
        return false;
    }
    for (const struct ifaddrs *entry = entries; entry; entry = entry->ifa_next)
        capacity++;
    candidate_t *candidates = calloc(capacity, sizeof(*candidates));
    if (candidates)
        count = choose(entries, filter, loopback_only, candidates, why);
    else
        snprintf(why, INET_WHY_BYTES, "out of memory while listing the network interfaces");
    if (count > 0) {
        mark_preferred(candidates, count, preferred);
        qsort(candidates, count, sizeof(*candidates), compare_candidates);
        fill_list(candidates, count, list);
    }
    free(candidates);
    freeifaddrs(entries);
    return count > 0;
}
