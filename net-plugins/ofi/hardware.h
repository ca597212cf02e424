/* The NICs that only libfabric drives, as sysfs shows them. */
#ifndef WEFT_OFI_HARDWARE_H
#define WEFT_OFI_HARDWARE_H

#include "rdma_devices.h"

#define PROVIDER_SETTING "WEFT_OFI_PROVIDER"

typedef struct hardware {
    const char *fabric; /* for people */
    const char *provider;
    char device[RDMA_NAME_BYTES]; /* the first of its kind */
} hardware_t;

/* Finds the best such fabric. iWARP and usNIC open IP ports on the NIC, so a job that keeps to
 * loopback does not see them. */
bool hardware_find(bool loopback_only, hardware_t *hardware);

bool hardware_is_iwarp(const char *device);

#endif
