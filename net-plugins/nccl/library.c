/* Finding the vendor's library as NCCL would, starting it once, and hearing what it says. */
#include "descriptors.h"
#include "fork_guard.h"
#include "hosting.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DEFAULT_NAMES "libnccl-net.so,librccl-net.so"
#define SPACES " \t\r\n"

/* A library's state is the process's, and its logger is given no context. */
static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static library_t *started;
static _Thread_local const visit_t *current_visit;
static _Thread_local char last_warning[400];
static _Thread_local bool has_warned;

void visit_begin(visit_t *visit, const weft_host_t *host, const weft_job_t *job)
{
    sigset_t all;
    sigfillset(&all);
    *visit = (visit_t){host, job, standard_fds_hold()};
    pthread_sigmask(SIG_BLOCK, &all, &visit->mask);
    current_visit = visit;
    has_warned = false;
}

void visit_end(const visit_t *visit)
{
    current_visit = NULL;
    pthread_sigmask(SIG_SETMASK, &visit->mask, NULL);
    standard_fds_release(visit->held_fds);
}

/* Warnings are not passed on as such: a peer's orderly close causes them too. */
WEFT_PRINTF(5)
static void take_log(int level, unsigned long topics, const char *file, int line,
                     const char *format, ...)
{
    (void)topics, (void)file, (void)line;
    const visit_t *visit = current_visit;
    if (level != NCCL_LEVEL_WARN && !(level == NCCL_LEVEL_INFO && visit))
        return;
    char text[sizeof(last_warning)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    if (level == NCCL_LEVEL_WARN) {
        memcpy(last_warning, text, sizeof(text));
        has_warned = true;
    }
    if (visit)
        visit->host->log(visit->job, level == NCCL_LEVEL_WARN ? WEFT_LOG_INFO : WEFT_LOG_DEBUG,
                         "nccl: %s", text);
}

const char *library_complaint(nccl_result_t result)
{
    if (has_warned) {
        has_warned = false;
        return last_warning;
    }
    return result == NCCL_REMOTE_ERROR   ? "the peer has gone, or the network has failed"
           : result == NCCL_SYSTEM_ERROR ? "a system call failed"
                                         : "it gave no reason";
}

typedef struct search {
    int version;
    char failures[1024];
} search_t;

WEFT_PRINTF(2) static library_t *note_failure(search_t *search, const char *format, ...)
{
    size_t used = strlen(search->failures);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(search->failures + used, sizeof(search->failures) - used, format, arguments);
    va_end(arguments);
    return NULL;
}

static void *load_file(search_t *search, const char *file)
{
    void *loaded = dlopen(strcasecmp(file, "STATIC_PLUGIN") ? file : NULL, RTLD_NOW | RTLD_LOCAL);
    return loaded ? loaded : note_failure(search, "%s; ", dlerror());
}

static void *load(search_t *search, const char *name)
{
    static const char *const families[] = {"nccl", "rccl"};
    size_t length = strlen(name);
    bool is_file = strchr(name, '/') ||
                   (strncmp(name, "lib", 3) == 0 && strcmp(name + length - 3, ".so") == 0);
    void *loaded = load_file(search, name);
    for (size_t i = 0; i < 2 && !loaded && !is_file; i++) {
        char file[PATH_MAX];
        snprintf(file, sizeof(file), "lib%s-net-%s.so", families[i], name);
        loaded = load_file(search, file);
    }
    return loaded;
}

static bool is_complete(const nccl_table_t *table)
{
    return table->name && table->count_devices && table->describe && table->listen.v6 &&
           table->connect.v6 && table->accept.v6 && table->enrol.v6 && table->withdraw &&
           table->send.v6 && table->receive.v6 && table->test && table->close_sender &&
           table->close_receiver && table->close_listener;
}

static void initialise(library_t *library)
{
    const nccl_table_t *table = library->vendor.table;
    const size_t room = sizeof(library->failure);
    has_warned = false;
    nccl_result_t result = vendor_init(&library->vendor, take_log);
    if (result != NCCL_OK)
        snprintf(library->failure, room, "does not start: %s", library_complaint(result));
    else if (!is_complete(table))
        snprintf(library->failure, room, "has a table that lacks a required slot");
    else if (table->count_devices(&library->device_count) != NCCL_OK || library->device_count <= 0)
        snprintf(library->failure, room, "finds no device");
}

/* As in NCCL, a library that has failed gets no second init: few are written to take one. */
static library_t *start(search_t *search, const char *name)
{
    void *loaded = load(search, name);
    if (!loaded)
        return NULL;
    vendor_t vendor = vendor_find(loaded, search->version);
    if (!vendor.table || !vendor.table->init.v6)
        return search->version
                   ? note_failure(search, "%s has no ncclNetPlugin_v%d (" SETTING_ABI "); ", name,
                                  search->version)
                   : note_failure(search, "%s has no ncclNetPlugin_v%d to v%d; ", name,
                                  NCCL_OLDEST_ABI, NCCL_NEWEST_ABI);
    library_t *library = started;
    while (library &&
           (library->vendor.table != vendor.table || library->vendor.version != vendor.version))
        library = library->next;
    if (!library) {
        if (!(library = malloc(sizeof(*library))))
            return note_failure(search, "there is no memory for %s; ", name);
        *library = (library_t){.next = started, .vendor = vendor};
        started = library;
        initialise(library);
    }
    return library->failure[0] ? note_failure(search, "%s %s; ", name, library->failure) : library;
}

static library_t *start_first(search_t *search, const char *names)
{
    library_t *library = NULL;
    while (!library && *(names += strspn(names, "," SPACES))) {
        size_t length = strcspn(names, ",");
        while (strchr(SPACES, names[length - 1]))
            length--;
        char name[PATH_MAX - 32];
        snprintf(name, sizeof(name), "%.*s", (int)length, names);
        library = start(search, name);
        names += length;
    }
    return library;
}

weft_status_t library_get(const weft_host_t *host, const weft_job_t *job, const library_t **library)
{
    const weft_value_t *names = host->setting(job, SETTING_PLUGIN);
    search_t search = {.version = (int)host->setting(job, SETTING_ABI)->number};
    if (search.version && search.version < NCCL_OLDEST_ABI)
        return host->fail(WEFT_ERR_INVALID,
                          SETTING_ABI " is %d; give %d to %d, or 0 for the newest", search.version,
                          NCCL_OLDEST_ABI, NCCL_NEWEST_ABI);
    if (strcasecmp(names->text, "none") == 0)
        return host->fail(WEFT_ERR_UNSUPPORTED, "%s is none; name a library in " SETTING_PLUGIN,
                          names->origin);

    bool guarded = fork_guard_begin();
    /* The lock refuses only the thread that holds it. */
    bool nested = pthread_mutex_lock(&lock) != 0;
    if (!nested) {
        visit_t visit;
        visit_begin(&visit, host, job);
        *library = start_first(&search, names->text[0] ? names->text : DEFAULT_NAMES);
        visit_end(&visit);
        pthread_mutex_unlock(&lock);
    }
    fork_guard_end(guarded);
    if (nested)
        return host->fail(WEFT_ERR_INVALID,
                          "it would host itself; name another plugin in WEFT_NCCL_OFFER");
    return *library ? WEFT_OK
                    : host->fail(WEFT_ERR_PLUGIN, "%sset " SETTING_PLUGIN " to the library's path",
                                 search.failures);
}
