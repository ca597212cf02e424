/* Finds the driver that the program has loaded, or loads it. */
#include "vendor.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

typedef struct search {
    const char *prefix;
    char path[PATH_MAX];
} search_t;

static int match_name(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    search_t *search = context;
    if (strncmp(basename(object->dlpi_name), search->prefix, strlen(search->prefix)) != 0)
        return 0;
    snprintf(search->path, sizeof(search->path), "%s", object->dlpi_name);
    return 1;
}

/* By file name, since wheels bundle copies under sonames of their own. */
void *library_find(const char *prefix)
{
    search_t search = {.prefix = prefix};
    return dl_iterate_phdr(match_name, &search) ? dlopen(search.path, RTLD_LAZY | RTLD_NOLOAD)
                                                : NULL;
}

const char *library_bind(void *library, const char *const *names, void *table)
{
    for (size_t i = 0; names[i]; i++) {
        void *symbol = dlsym(library, names[i]);
        if (!symbol)
            return names[i];
        memcpy((char *)table + i * sizeof(symbol), &symbol, sizeof(symbol));
    }
    return NULL;
}

/* The library is never closed: a driver that has started cannot be unloaded safely. */
static const char *bind_driver(driver_t *driver, void *library)
{
    const char *missing = NULL;
    pthread_mutex_lock(&driver->lock);
    if (!driver->bound) {
        driver->library = library;
        missing = library_bind(library, vendor.names, &driver->calls);
        if (!missing)
            missing = vendor_bind(driver);
        driver->bound = !missing;
    }
    pthread_mutex_unlock(&driver->lock);
    return missing;
}

static int count_loads(struct dl_phdr_info *object, size_t size, void *loads)
{
    (void)size;
    *(unsigned long long *)loads = object->dlpi_adds;
    return 1;
}

bool driver_is_loaded(driver_t *driver)
{
    if (driver->bound)
        return true;
    unsigned long long loads = 0;
    dl_iterate_phdr(count_loads, &loads);
    if (loads == driver->loads_seen)
        return false;
    void *library = library_find(vendor.library_prefix);
    const char *missing = library ? bind_driver(driver, library) : NULL;
    if (missing)
        driver->host->log(driver->job, WEFT_LOG_WARN,
                          "the %s library of this process lacks %s, so its memory is taken for "
                          "host memory; install %s",
                          vendor.title, missing, vendor.requirement);
    driver->loads_seen = loads;
    return driver->bound;
}

weft_status_t driver_load(driver_t *driver)
{
    if (driver->bound)
        return WEFT_OK;
    void *library = library_find(vendor.library_prefix);
    for (const char *const *name = vendor.libraries; !library && *name; name++)
        library = dlopen(*name, RTLD_LAZY);
    if (!library)
        return driver->host->fail(WEFT_ERR_UNSUPPORTED,
                                  "%s cannot be loaded (%s); install %s, or name its folder in "
                                  "LD_LIBRARY_PATH",
                                  vendor.title, dlerror(), vendor.requirement);
    const char *missing = bind_driver(driver, library);
    if (missing)
        return driver->host->fail(WEFT_ERR_UNSUPPORTED, "the %s library lacks %s; install %s",
                                  vendor.title, missing, vendor.requirement);
    return WEFT_OK;
}
