#include "gid.h"

#include <netinet/in.h>
#include <stdbool.h>
#include <string.h>

enum {
    UNUSABLE,
    VERSION_1,
    LINK_LOCAL,
    IPV6,
    IPV4,
    OUR_IPV6,
    OUR_IPV4
};

static bool is_among(const struct in6_addr *address, const struct ifaddrs *list)
{
    for (; list; list = list->ifa_next) {
        const struct sockaddr_in *four = (const void *)list->ifa_addr;
        const struct sockaddr_in6 *six = (const void *)list->ifa_addr;
        int family = list->ifa_addr ? list->ifa_addr->sa_family : AF_UNSPEC;
        if (IN6_IS_ADDR_V4MAPPED(address)
                ? family == AF_INET && four->sin_addr.s_addr == address->s6_addr32[3]
                : family == AF_INET6 && IN6_ARE_ADDR_EQUAL(&six->sin6_addr, address))
            return true;
    }
    return false;
}

int gid_merit(const struct ibv_gid_entry *entry, const struct ifaddrs *ours)
{
    struct in6_addr address;
    memcpy(&address, entry->gid.raw, sizeof(address));
    if (IN6_IS_ADDR_UNSPECIFIED(&address))
        return UNUSABLE;
    if (entry->gid_type != IBV_GID_TYPE_ROCE_V2)
        return VERSION_1;
    bool is_ipv4 = IN6_IS_ADDR_V4MAPPED(&address);
    if (is_ipv4 ? address.s6_addr[12] == 169 && address.s6_addr[13] == 254
                : IN6_IS_ADDR_LINKLOCAL(&address))
        return LINK_LOCAL;
    return (is_among(&address, ours) ? OUR_IPV6 : IPV6) + is_ipv4;
}
