/* What differs between CUDA and HIP. Each plugin defines all of it. */
#ifndef WEFT_DRIVER_VENDOR_H
#define WEFT_DRIVER_VENDOR_H

#include "driver.h"

/* A variable of the driver with which work can be stuck behind a held stream. */
typedef struct hazard {
    const char *variable;
    long least, most; /* the values that do so; unset counts as 0 */
    const char *reason;
} hazard_t;

#define STREAM_REMEDY "the stream must exist, and belong to the GPU that holds the buffers"
#define COPY_REMEDY "each buffer must lie within memory that is allocated and mapped"

/* Lists end with NULL. */
typedef struct vendor {
    weft_memory_t memory;
    const char *title;
    const char *requirement; /* what to install */
    const char *const *device_nodes;
    const char *const *peer_memory_files;
    const hazard_t *hazards;
    const int *fatal_codes; /* beyond the common ones, or NULL; ends with 0 */

    const char *library_prefix;
    const char *const *libraries;
    const char *const *names; /* of DRIVER_CALLS */
    size_t own_bytes;         /* of struct own_calls */

    const char *compiler_title, *compiler_prefix;
    const char *const *compilers;
    const char *const *compiler_names; /* of COMPILER_CALLS */
    const char *const *compiler_options;
    bool takes_ptx;

    unsigned pinned_flags, event_flags; /* beyond the common ones */
    void *default_stream;
    void *launch_end; /* ends the list of a launch's extras */
    bool stream_destroy_waits;
    /* Streams of one priority share a few hardware queues, and a held one blocks its queue. The
     * plugin's then take the least priority, which programs seldom use, instead of the greatest. */
    bool shares_queues_by_priority;
} vendor_t;

extern const vendor_t vendor;

/* Fills `driver->own`. Returns the name of what is missing, or NULL. */
const char *vendor_bind(driver_t *driver);
const char *vendor_error_text(const driver_t *driver, int code);

/* These two are the slots, for a driver that is loaded but perhaps not started. */
const weft_device_t *vendor_current(driver_t *driver);
weft_status_t vendor_describe(driver_t *driver, const void *address, weft_allocation_t *allocation);

bool vendor_exports_dmabuf(const device_t *device);
/* Gives back what the device has taken from the driver. */
void vendor_retire(device_t *device);
weft_status_t vendor_enter(visit_t *visit);
void vendor_leave(visit_t *visit);

/* The rest are called during a visit. */

weft_status_t vendor_dmabuf(driver_t *driver, const weft_allocation_t *allocation, int *fd,
                            uint64_t *offset);
weft_status_t vendor_copy(driver_t *driver, void *stream, void *to, const void *from, size_t bytes);
weft_status_t vendor_check_stream(const device_t *device, void *stream);
weft_status_t vendor_wait(driver_t *driver, void *stream, const uint32_t *word);
/* The compiler's option that names the device's architecture. */
weft_status_t vendor_target(const device_t *device, char *option, size_t room);

#endif
