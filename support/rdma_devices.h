/* The RDMA devices that sysfs lists. Reading it needs no vendor library and opens no device. */
#ifndef WEFT_SUPPORT_RDMA_DEVICES_H
#define WEFT_SUPPORT_RDMA_DEVICES_H

#include <stdbool.h>
#include <stddef.h>

#define RDMA_CLASS_FOLDER "/sys/class/infiniband"
#define PCI_DEVICES_FOLDER "/sys/bus/pci/devices"
#define RDMA_MAX_DEVICES 128
#define RDMA_NAME_BYTES 64

typedef enum rdma_fabric {
    RDMA_FABRIC_VERBS, /* InfiniBand or RoCE: reliable connections, set up by hand */
    RDMA_FABRIC_EFA,   /* no reliable connections */
    RDMA_FABRIC_IWARP, /* connects only through rdma_cm */
    RDMA_FABRIC_USNIC
} rdma_fabric_t;

typedef struct rdma_device {
    char name[RDMA_NAME_BYTES];
    rdma_fabric_t fabric;
    bool is_ainic; /* AMD Pensando Pollara */
} rdma_device_t;

/* Fills `devices` by name, with mlx5_2 before mlx5_10, and returns how many it found. */
size_t rdma_devices_list(rdma_device_t devices[RDMA_MAX_DEVICES]);

typedef enum rdma_port {
    RDMA_PORT_ABSENT,
    RDMA_PORT_INACTIVE,
    RDMA_PORT_ACTIVE
} rdma_port_t;

/* Ports count from 1. */
rdma_port_t rdma_port_state(const char *device, int port);

/* The first line of a device's file, such as "device/vendor", or "" if there is none. */
const char *rdma_device_read(const char *device, const char *file, char *text, size_t capacity);

/* What lies between two devices, with NCCL's name for each. */
typedef enum pci_distance {
    PCI_ONE_SWITCH = 1, /* PIX */
    PCI_SWITCHES,       /* PXB */
    PCI_HOST_BRIDGE,    /* PHB: the processor of their NUMA node */
    PCI_FAR             /* SYS: the link between nodes; or one of them is not on PCI */
} pci_distance_t;

/* To the PCI device with an address such as "0000:3b:00.0". */
pci_distance_t rdma_device_distance(const char *device, const char *pci_address);

#endif
