/* The list of devices, and visits to them. */
#include "descriptors.h"
#include "vendor.h"

#include <ctype.h>
#include <stdlib.h>

static const char *find_hazard(void)
{
    for (const hazard_t *hazard = vendor.hazards; hazard->variable; hazard++) {
        const char *text = getenv(hazard->variable);
        long value = text ? strtol(text, NULL, 10) : 0;
        if (value >= hazard->least && value <= hazard->most)
            return hazard->reason;
    }
    return NULL;
}

static bool has_peer_memory(void)
{
    for (const char *const *file = vendor.peer_memory_files; *file; file++)
        if (access(*file, F_OK) == 0)
            return true;
    return false;
}

static device_t *find_device(const driver_t *driver, int index, const void *context)
{
    device_t *device = driver->devices;
    while (device && !(device->view.index == index &&
                       (context ? device->context == context : device->is_primary)))
        device = device->next;
    return device;
}

static weft_status_t add_device(driver_t *driver, int index, void *context, device_t **added)
{
    device_t *device = calloc(1, sizeof(*device));
    if (!device)
        return driver->host->fail(WEFT_ERR_NO_MEMORY, "there is no memory to describe a GPU");
    weft_status_t status =
        CALL(driver, NULL, device_name, device->name, sizeof(device->name) - 1, index);
    if (status != WEFT_OK) {
        free(device);
        return status;
    }
    if (driver->calls.device_pci_address(device->pci_address, sizeof(device->pci_address) - 1,
                                         index))
        device->pci_address[0] = '\0';
    for (char *letter = device->pci_address; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    device->driver = driver;
    device->context = context;
    device->is_primary = !context;
    device->view = (weft_device_t){.size = sizeof(device->view),
                                   .calls = &driver_vtable,
                                   .memory = vendor.memory,
                                   .index = index,
                                   .name = device->name,
                                   .pci_address = device->pci_address,
                                   .has_peer_memory = has_peer_memory(),
                                   .cannot_hold = find_hazard()};
    device->view.exports_dmabuf = vendor_exports_dmabuf(device);
    device->next = driver->devices;
    driver->devices = *added = device;
    return WEFT_OK;
}

weft_status_t device_get(driver_t *driver, int index, void *context, device_t **device)
{
    if ((*device = find_device(driver, index, context)))
        return WEFT_OK;
    pthread_mutex_lock(&driver->lock);
    *device = find_device(driver, index, context);
    weft_status_t status = *device ? WEFT_OK : add_device(driver, index, context, device);
    pthread_mutex_unlock(&driver->lock);
    return status;
}

weft_status_t device_at(void *state, int index, const weft_device_t **device)
{
    driver_t *driver = state;
    weft_status_t status = driver_load(driver);
    if (status != WEFT_OK)
        return status;
    int count = 0;
    unsigned held = standard_fds_hold();
    int code = driver->calls.init(0);
    standard_fds_release(held);
    if (code)
        return driver->host->fail(WEFT_ERR_UNSUPPORTED,
                                  "%s found no usable GPU: %s (error %d); check that this process "
                                  "may see one, and was not forked from one that uses it",
                                  CALL_NAME(init), vendor_error_text(driver, code), code);
    if ((status = CALL(driver, NULL, device_count, &count)) != WEFT_OK)
        return status;
    if (index < 0 || index >= count)
        return driver->host->fail(WEFT_ERR_UNSUPPORTED,
                                  "there is no %s device %d: this process sees %d", vendor.title,
                                  index, count);
    device_t *found;
    if ((status = device_get(driver, index, NULL, &found)) == WEFT_OK)
        *device = &found->view;
    return status;
}

weft_status_t visit_begin(const weft_device_t *device, visit_t *visit)
{
    *visit = (visit_t){.device = (device_t *)device, .capture_mode = CAPTURE_RELAXED};
    visit->driver = visit->device->driver;
    weft_status_t status = vendor_enter(visit);
    if (status != WEFT_OK)
        return status;
    status = CALL(visit->driver, NULL, swap_capture_mode, &visit->capture_mode);
    if (status != WEFT_OK)
        vendor_leave(visit);
    return status;
}

weft_status_t visit_end(visit_t *visit, weft_status_t status)
{
    visit->driver->calls.swap_capture_mode(&visit->capture_mode);
    vendor_leave(visit);
    return status;
}
