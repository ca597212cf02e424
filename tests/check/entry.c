/* The file holds the kinds that TEST_KINDS names. */
#include "flawed.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define STRAY_SECONDS 30

bool has_flaw(const char *name)
{
    const char *flaw = getenv("TEST_FLAW");
    return flaw && !strcmp(flaw, name);
}

const weft_plugin_t *sound_plugin(const char *file, const weft_host_t *host)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", PLUGIN_FOLDER, file);
    void *library = dlopen(path, RTLD_NOW);
    if (!library)
        abort();
    return ((__typeof__(weft_plugin_entry) *)dlsym(library, "weft_plugin_entry"))(host)[0];
}

weft_status_t probe_anywhere(const weft_host_t *host, const weft_job_t *job, weft_probe_t *probe)
{
    (void)job;
    if (has_flaw("no-hardware"))
        return host->fail(WEFT_ERR_UNSUPPORTED, "there is no flux capacitor");
    probe->score = has_flaw("no-score") ? 0 : 1;
    return WEFT_OK;
}

const weft_plugin_t *const *weft_plugin_entry(const weft_host_t *host)
{
    static const struct {
        const char *name;
        weft_plugin_t (*make)(const weft_host_t *host);
    } kinds[] = {{"net", flawed_net},
                 {"rma", flawed_rma},
                 {"coll", flawed_coll},
                 {"tuner", flawed_tuner},
                 {"device", flawed_device}};
    static weft_plugin_t made[sizeof kinds / sizeof kinds[0]];
    static const weft_plugin_t *plugins[sizeof kinds / sizeof kinds[0] + 1];
    if (has_flaw("crash"))
        abort();
    if (has_flaw("vanish"))
        _exit(EXIT_SUCCESS);
    if (has_flaw("stray") && fork() == 0) {
        setsid();
        printf("stray %d\n", getpid());
        fflush(stdout);
        sleep(STRAY_SECONDS);
        _exit(EXIT_SUCCESS);
    }
    while (has_flaw("hang"))
        pause();
    if (plugins[0])
        return plugins;
    const char *wanted = getenv("TEST_KINDS");
    for (size_t i = 0, count = 0; wanted && i < sizeof kinds / sizeof kinds[0]; i++) {
        if (!strstr(wanted, kinds[i].name))
            continue;
        made[i] = kinds[i].make(host);
        made[i].name = "flawed";
        plugins[count++] = &made[i];
    }
    return plugins;
}
