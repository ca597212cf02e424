/* The driver's codes as statuses and words. */
#include "vendor.h"

/* Those between the last two are a kernel's faults too. */
bool code_is_fatal(int code)
{
    for (const int *own = vendor.fatal_codes; own && *own; own++)
        if (code == *own)
            return true;
    return code == CODE_ILLEGAL_ADDRESS || code == CODE_LAUNCH_TIMEOUT || code == CODE_ASSERTION ||
           (code > CODE_NOT_PINNED && code <= CODE_LAUNCH_FAILED);
}

weft_status_t driver_check(const driver_t *driver, int code, const char *call, const char *remedy)
{
    if (!code)
        return WEFT_OK;
    weft_status_t status = WEFT_ERR_SYSTEM;
    if (code == CODE_NO_MEMORY) {
        status = WEFT_ERR_NO_MEMORY;
        remedy = "leave more memory free, or have the framework's allocator cache less";
    } else if (code == CODE_UNSUPPORTED) {
        status = WEFT_ERR_UNSUPPORTED;
    } else if (code_is_fatal(code)) {
        remedy = "a kernel of this process has failed, and the GPU is of no use to it until it "
                 "restarts";
    } else if (!remedy) {
        remedy = "look in the kernel's log for a fault of the GPU";
    }
    return driver->host->fail(status, "%s failed: %s (error %d); %s", call,
                              vendor_error_text(driver, code), code,
                              remedy ? remedy : "this GPU or its driver is too old");
}
