#include "rdma_devices.h"

#include <dirent.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define VENDOR_AMAZON 0x1d0f
#define VENDOR_PENSANDO 0x1dd8
#define AINIC_FAMILY 0x10 /* the high byte of the PCI device id */

/* The kernel's rdma_node_type. */
enum {
    NODE_RNIC = 4,
    NODE_USNIC = 5,
    NODE_USNIC_UDP = 6
};

static const char *read_line(const char *path, char *text, size_t capacity)
{
    FILE *stream = fopen(path, "re");
    if (!stream || !fgets(text, (int)capacity, stream))
        text[0] = '\0';
    if (stream)
        fclose(stream);
    text[strcspn(text, "\n")] = '\0';
    return text;
}

const char *rdma_device_read(const char *device, const char *file, char *text, size_t capacity)
{
    char path[PATH_MAX];
    snprintf(path, sizeof(path), RDMA_CLASS_FOLDER "/%s/%s", device, file);
    return read_line(path, text, capacity);
}

rdma_port_t rdma_port_state(const char *device, int port)
{
    char file[32], text[32];
    snprintf(file, sizeof(file), "ports/%d/state", port);
    if (!*rdma_device_read(device, file, text, sizeof(text)))
        return RDMA_PORT_ABSENT;
    return strstr(text, "ACTIVE") ? RDMA_PORT_ACTIVE : RDMA_PORT_INACTIVE;
}

static long read_number(const char *device, const char *file)
{
    char text[32];
    return strtol(rdma_device_read(device, file, text, sizeof(text)), NULL, 0);
}

static void classify(rdma_device_t *device)
{
    long vendor = read_number(device->name, "device/vendor");
    long node = read_number(device->name, "node_type");
    device->is_ainic = vendor == VENDOR_PENSANDO &&
                       read_number(device->name, "device/device") >> 8 == AINIC_FAMILY;
    if (vendor == VENDOR_AMAZON)
        device->fabric = RDMA_FABRIC_EFA;
    else if (node == NODE_RNIC)
        device->fabric = RDMA_FABRIC_IWARP;
    else if (node == NODE_USNIC || node == NODE_USNIC_UDP)
        device->fabric = RDMA_FABRIC_USNIC;
    else
        device->fabric = RDMA_FABRIC_VERBS;
}

size_t rdma_devices_list(rdma_device_t devices[RDMA_MAX_DEVICES])
{
    struct dirent **entries = NULL;
    int found = scandir(RDMA_CLASS_FOLDER, &entries, NULL, versionsort);
    size_t count = 0;
    for (int i = 0; i < found; i++) {
        const char *name = entries[i]->d_name;
        if (name[0] != '.' && strlen(name) < RDMA_NAME_BYTES && count < RDMA_MAX_DEVICES) {
            memcpy(devices[count].name, name, strlen(name) + 1);
            classify(&devices[count++]);
        }
        free(entries[i]);
    }
    free(entries);
    return count;
}

/* Whether that is at most one switch's port, and then the device. */
static bool is_close_below(const char *path)
{
    const char *slash = strchr(path, '/');
    return !slash || !strchr(slash + 1, '/');
}

/* A device's real path in sysfs lists the bridges above it. */
pci_distance_t rdma_device_distance(const char *device, const char *pci_address)
{
    char path[PATH_MAX], nic[PATH_MAX], other[PATH_MAX];
    snprintf(path, sizeof(path), RDMA_CLASS_FOLDER "/%s/device", device);
    if (!*pci_address || !realpath(path, nic))
        return PCI_FAR;
    snprintf(path, sizeof(path), PCI_DEVICES_FOLDER "/%s", pci_address);
    if (!realpath(path, other))
        return PCI_FAR;

    size_t fork = 0;
    for (size_t i = 0; nic[i] && nic[i] == other[i]; i++)
        fork = nic[i] == '/' ? i : fork;
    nic[fork] = '\0';
    if (!fnmatch("*/????:??:??.?", nic, 0))
        return is_close_below(nic + fork + 1) && is_close_below(other + fork + 1) ? PCI_ONE_SWITCH
                                                                                  : PCI_SWITCHES;
    char node[16], other_node[16];
    snprintf(path, sizeof(path), PCI_DEVICES_FOLDER "/%s/numa_node", pci_address);
    return strcmp(rdma_device_read(device, "device/numa_node", node, sizeof(node)),
                  read_line(path, other_node, sizeof(other_node))) == 0
               ? PCI_HOST_BRIDGE
               : PCI_FAR;
}
