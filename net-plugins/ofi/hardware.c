#include "hardware.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>

/* Slingshot's NICs are no RDMA devices to the kernel. */
static bool find_slingshot(hardware_t *hardware)
{
    DIR *folder = opendir("/sys/class/cxi");
    if (!folder)
        return false;
    const struct dirent *entry;
    while ((entry = readdir(folder)) && entry->d_name[0] == '.')
        continue;
    bool found = entry;
    if (found) {
        *hardware = (hardware_t){"Slingshot", "cxi"};
        snprintf(hardware->device, sizeof(hardware->device), "%.63s", entry->d_name);
    }
    closedir(folder);
    return found;
}

bool hardware_find(bool loopback_only, hardware_t *hardware)
{
    static const struct {
        rdma_fabric_t fabric;
        bool opens_ip_ports;
        const char *name, *provider;
    } kinds[] = {
        {RDMA_FABRIC_EFA, false, "EFA", "efa"},
        {RDMA_FABRIC_IWARP, true, "iWARP", "verbs"},
        {RDMA_FABRIC_USNIC, true, "usNIC", "usnic"},
    };
    rdma_device_t devices[RDMA_MAX_DEVICES];

    if (find_slingshot(hardware))
        return true;
    size_t count = rdma_devices_list(devices);
    for (size_t kind = 0; kind < sizeof(kinds) / sizeof(kinds[0]); kind++) {
        for (size_t i = 0; i < count && !(loopback_only && kinds[kind].opens_ip_ports); i++) {
            if (devices[i].fabric != kinds[kind].fabric)
                continue;
            *hardware = (hardware_t){kinds[kind].name, kinds[kind].provider};
            memcpy(hardware->device, devices[i].name, sizeof(hardware->device));
            return true;
        }
    }
    return false;
}

bool hardware_is_iwarp(const char *device)
{
    rdma_device_t devices[RDMA_MAX_DEVICES];
    size_t count = rdma_devices_list(devices);

    for (size_t i = 0; i < count; i++)
        if (!strcmp(devices[i].name, device))
            return devices[i].fabric == RDMA_FABRIC_IWARP;
    return false;
}
