#include "engine.h"

#include "descriptors.h"
#include "fork_guard.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

/* The loader appends to its list, so what came with the engine follows it there. A handler that
 * lies elsewhere is one that another thread of the program has just set. */
static bool came_with(void *engine, void *code)
{
    struct link_map *map = NULL;
    void *owner = NULL;
    Dl_info unused;
    if (dlinfo(engine, RTLD_DI_LINKMAP, &map) || !dladdr1(code, &unused, &owner, RTLD_DL_LINKMAP))
        return false;
    while (map && map != owner)
        map = map->l_next;
    return map;
}

static void *load_without_handlers(const char *path)
{
    struct sigaction before[NSIG] = {0}, after;
    stack_t stack;
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &before[number]);
    sigaltstack(NULL, &stack);

    void *engine = dlopen(path, RTLD_NOW | RTLD_LOCAL);

    for (int number = 1; engine && number < NSIG; number++)
        if (!sigaction(number, NULL, &after) && after.sa_handler != before[number].sa_handler &&
            came_with(engine, (void *)after.sa_handler))
            sigaction(number, &before[number], NULL);
    sigaltstack(&stack, NULL);
    return engine;
}

weft_status_t engine_probe(const weft_host_t *host, const weft_job_t *job, weft_probe_t *probe,
                           const char *name)
{
    Dl_info self = {.dli_fname = ""};
    dladdr((void *)engine_probe, &self);
    const char *slash = strrchr(self.dli_fname, '/');
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%.*sengine-%s.so", slash ? (int)(slash + 1 - self.dli_fname) : 0,
             self.dli_fname, name);

    bool guarded = fork_guard_begin();
    unsigned held = standard_fds_hold();
    void *engine = load_without_handlers(path);
    __typeof__(weft_engine_probe) *probe_hardware =
        engine ? (__typeof__(probe_hardware))dlsym(engine, "weft_engine_probe") : NULL;
    weft_status_t status =
        probe_hardware ? probe_hardware(host, job, probe)
                       : host->fail(WEFT_ERR_PLUGIN, "its engine does not load: %s", dlerror());
    standard_fds_release(held);
    fork_guard_end(guarded);
    return status;
}
