#include "gid.h"

#include <netinet/in.h>
#include <string.h>

enum {
    UNUSABLE,
    VERSION_1,
    LINK_LOCAL,
    IPV6,
    IPV4
};

int gid_merit(const struct ibv_gid_entry *entry)
{
    struct in6_addr address;
    memcpy(&address, entry->gid.raw, sizeof(address));
    if (IN6_IS_ADDR_UNSPECIFIED(&address))
        return UNUSABLE;
    if (entry->gid_type != IBV_GID_TYPE_ROCE_V2)
        return VERSION_1;
    if (IN6_IS_ADDR_V4MAPPED(&address))
        return address.s6_addr[12] == 169 && address.s6_addr[13] == 254 ? LINK_LOCAL : IPV4;
    return IN6_IS_ADDR_LINKLOCAL(&address) ? LINK_LOCAL : IPV6;
}
