/* Pairing this host's addresses with a peer's. */
#include "inet.h"

#include <string.h>

enum {
    ROUTE_PREFERRED_SUBNET,
    ROUTE_PREFERRED,
    ROUTE_SUBNET,
    ROUTE_OTHER,
    ROUTE_CLASSES
};

static bool contains(const inet_address_t *addresses, size_t count, const inet_address_t *address)
{
    for (size_t i = 0; i < count; i++)
        if (inet_equal(&addresses[i], address))
            return true;
    return false;
}

/* Ranks of one machine have the same addresses, or fewer of them if their filters differ. */
static bool on_one_machine(const inet_list_t *local, const inet_address_t *remote, size_t count)
{
    size_t shared = 0;

    for (size_t i = 0; i < count; i++)
        shared += contains(local->addresses, local->count, &remote[i]);
    return shared == count || shared == local->count;
}

static bool compatible(const inet_address_t *a, const inet_address_t *b)
{
    return a->version == b->version && inet_is_loopback(a) == inet_is_loopback(b);
}

static bool same_subnet(const inet_address_t *a, const inet_address_t *b)
{
    unsigned bits = a->prefix > b->prefix ? a->prefix : b->prefix;
    unsigned whole = bits / 8, rest = bits % 8;

    return compatible(a, b) && memcmp(a->bytes, b->bytes, whole) == 0 &&
           (rest == 0 || (a->bytes[whole] ^ b->bytes[whole]) >> (8 - rest) == 0);
}

/* The routes to one remote address: from each of ours in its subnet, or else from our best. */
static size_t routes_to(const inet_list_t *local, const inet_address_t *remote, uint8_t index,
                        inet_route_t *routes)
{
    size_t count = 0;

    for (size_t i = 0; i < local->count; i++)
        if (same_subnet(&local->addresses[i], remote))
            routes[count++] = (inet_route_t){(uint8_t)i, index, true};
    for (size_t i = 0; i < local->count && count == 0; i++)
        if (compatible(&local->addresses[i], remote))
            routes[count++] = (inet_route_t){(uint8_t)i, index, false};
    return count;
}

static int route_class(const inet_route_t *route, const inet_list_t *local,
                       const inet_address_t *remote)
{
    bool ours = local->addresses[route->local].preferred, theirs = remote[route->remote].preferred;

    if (route->same_subnet)
        return ours || theirs ? ROUTE_PREFERRED_SUBNET : ROUTE_SUBNET;
    return theirs ? ROUTE_PREFERRED : ROUTE_OTHER;
}

size_t inet_routes(const inet_list_t *local, const inet_address_t *remote, size_t remote_count,
                   inet_route_t routes[INET_MAX_ROUTES])
{
    inet_route_t all[INET_MAX_ADDRESSES * INET_MAX_ADDRESSES];
    size_t all_count = 0, count = 0;
    bool one_machine = on_one_machine(local, remote, remote_count);

    for (size_t i = 0; i < remote_count && i < INET_MAX_ADDRESSES; i++)
        if (one_machine || !contains(local->addresses, local->count, &remote[i]))
            all_count += routes_to(local, &remote[i], (uint8_t)i, all + all_count);
    for (int wanted = 0; wanted < ROUTE_CLASSES; wanted++)
        for (size_t i = 0; i < all_count && count < INET_MAX_ROUTES; i++)
            if (route_class(&all[i], local, remote) == wanted)
                routes[count++] = all[i];
    return count;
}
