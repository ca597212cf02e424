/* Stands between the engine and libfabric, and turns TCP on loopback into a provider "efa" that
 * demands all it may: FI_CONTEXT2, registration of every buffer with short keys of the caller's and
 * bound to the endpoint, short messages and few receives. It refuses operations now and then,
 * completes them out of order, and must be polled. A broken rule fails the case. */
#ifndef WEFT_TEST_OFI_FAKE_H
#define WEFT_TEST_OFI_FAKE_H

#include <stdbool.h>
#include <stddef.h>

typedef struct fake {
    bool enabled;
    bool refuses_payloads; /* registering for one direction gives ENOMEM */
    const void *read_only; /* registering there gives EFAULT, as the cache of `verbs` does */
    bool ails;             /* the event queue has an error */
    size_t registrations_made, registrations_open;
    bool counts_waits; /* of the real provider: the first fabric's calls of fi_trywait */
    size_t waits, waits_with_stdin_free;
} fake_t;

extern fake_t fake;

bool fake_is_registered(const void *address);

#endif
