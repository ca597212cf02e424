/* PMIx, loaded at run time. The library counts its users: the first connects it to the server, and
 * the last disconnects it. The program's MPI may be a user too, before weft or after. */
#include "launchers.h"
#include "pmix_abi.h"

#include "base/error.h"
#include "clock.h"
#include "descriptors.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KEY "weft.ticket"
#define POLL_MICROSECONDS 1000
#define LINGER_MICROSECONDS 100000
#define GET_SECONDS 10
#define FENCE_PENDING 1 /* no status of PMIx is positive */

static px_calls_t pmix;
static char load_error[256];

/* A PMIx_Init that finds no server leaves the library running on its own. PMIx_Finalize would
 * crash on that, and from version 6 another PMIx_Init would succeed. So a failure is final. */
static int init_failure;
static pid_t lasting_user;
static bool in_fence;
static px_process_t fence_self;
static atomic_int fence_status;

/* A server acknowledges PMIx_Finalize on one thread before another has noted it. If the socket
 * closes in between, it counts the rank out of all later fences, and an MPI_Init after weft hangs.
 * The library joins its thread between the acknowledgement and the close, so that thread is made
 * slow to end, by the destructor of a key. */
static pthread_key_t lingers;
static bool can_linger;

static void linger(void *unused)
{
    (void)unused;
    usleep(LINGER_MICROSECONDS);
}

static void load(void)
{
    const struct {
        const char *name;
        void *slot;
    } symbols[] = {{"PMIx_Get_version", &pmix.version},
                   {"PMIx_Initialized", &pmix.has_users},
                   {"PMIx_Init", &pmix.init},
                   {"PMIx_Finalize", &pmix.finalize},
                   {"PMIx_Put", &pmix.put},
                   {"PMIx_Commit", &pmix.commit},
                   {"PMIx_Fence_nb", &pmix.begin_fence},
                   {"PMIx_Get", &pmix.get},
                   {"PMIx_Error_string", &pmix.status_name}};
    void *library = dlopen(PX_LIBRARY, RTLD_NOW | RTLD_LOCAL);
    bool loaded = library != NULL;
    for (size_t i = 0; loaded && i < sizeof(symbols) / sizeof(symbols[0]); i++)
        loaded = (*(void **)symbols[i].slot = dlsym(library, symbols[i].name)) != NULL;
    if (!loaded)
        snprintf(load_error, sizeof(load_error), "%s", dlerror());
    can_linger = loaded && pthread_key_create(&lingers, linger) == 0;
}

static weft_status_t prepare(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (!load_error[0])
        return WEFT_OK;
    return error_note(WEFT_ERR_UNSUPPORTED,
                      "the launcher offers PMIx, which cannot be loaded: %s; add the folder of its "
                      "library to LD_LIBRARY_PATH",
                      load_error);
}

static weft_status_t check(int status, const char *call)
{
    if (status == PX_SUCCESS)
        return WEFT_OK;
    return error_set(
        WEFT_ERR_SYSTEM,
        "%s failed with %s; check that " PX_LIBRARY
        " suits the launcher and that no earlier program of this rank has used it, or do "
        "without PMIx by setting WEFT_ROOT to a host:port of rank 0",
        call, pmix.status_name(status));
}

/* Before version 5, a process that connects a second time finds nothing in the shared store, and an
 * MPI_Init after weft would fail. Elsewhere weft must not stay, since Open MPI 5 takes a library
 * that has users for one that it has set up itself. */
static bool must_stay_connected(void)
{
    const char *version = pmix.version();
    return strtol(version + strcspn(version, "0123456789"), NULL, 10) < 5 &&
           launch_variable("PMIX_DSTORE_21_BASE_PATH").length > 0;
}

/* A launcher takes the exit of a client that is still connected for a failure of the whole job. */
static void disconnect(void)
{
    if (lasting_user == getpid())
        pmix.finalize(NULL, 0);
    lasting_user = 0;
}

/* pmix.finalize must follow a success. The library's thread must not take the program's signals,
 * nor its socket the number of a standard stream. If `more_follows`, the connection is kept for
 * that, as a server may confuse a prompt second one with the first. */
static weft_status_t begin_use(px_process_t *self, bool more_follows)
{
    bool stays = !pmix.has_users() && (more_follows || must_stay_connected());
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    unsigned held = standard_fds_hold();
    int status = init_failure = init_failure ? init_failure : pmix.init(self, NULL, 0);
    standard_fds_release(held);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (status == PX_SUCCESS && stays && pmix.init(self, NULL, 0) == PX_SUCCESS) {
        lasting_user = getpid();
        atexit(disconnect);
    }
    return check(status, "PMIx_Init");
}

/* Gives a string, if that is the `type`, for the caller to free. A server would wait without end
 * for a key that another host never puts. It cannot be told to answer at once: Open MPI 5's then
 * misses keys that the fence has collected. */
static weft_status_t get(px_process_t owner, uint32_t rank, const char *key, uint16_t type,
                         px_value_t *value)
{
    static const px_option_t bound = {PX_KEY_TIMEOUT,
                                      .value = {PX_TYPE_INT, .number = GET_SECONDS}};
    px_value_t *found = NULL;
    owner.rank = rank;
    int got = pmix.get(&owner, key, &bound, 1, &found);
    if (got != PX_SUCCESS && rank != PX_WHOLE_JOB)
        return error_set(WEFT_ERR_SYSTEM,
                         "PMIx's fence brought nothing from weft on rank %u (%s); call "
                         "weft_comm_init and MPI_Init in the same order on all ranks, or set "
                         "WEFT_ROOT to a host:port of rank 0",
                         rank, pmix.status_name(got));
    if (got != PX_SUCCESS)
        return check(got, "PMIx_Get");
    *value = *found;
    free(found);
    if (value->type != type)
        return error_set(WEFT_ERR_SYSTEM, "PMIx gave a value of type %u for %s, not of type %u",
                         value->type, key, type);
    return WEFT_OK;
}

weft_status_t pmix_count(int *ranks, int *local_ranks)
{
    px_process_t self;
    px_value_t all = {0}, local = {0};
    if (prepare() != WEFT_OK)
        return error_set(WEFT_ERR_UNSUPPORTED, "%s, or set WEFT_RANK, WEFT_SIZE and WEFT_ROOT",
                         error_text());
    weft_status_t status = begin_use(&self, true);
    if (status != WEFT_OK)
        return status;
    status = get(self, PX_WHOLE_JOB, PX_KEY_JOB_SIZE, PX_TYPE_UINT32, &all);
    if (status == WEFT_OK)
        status = get(self, PX_WHOLE_JOB, PX_KEY_LOCAL_SIZE, PX_TYPE_UINT32, &local);
    pmix.finalize(NULL, 0);
    if (all.number < 2 && !must_stay_connected())
        disconnect();
    if (status == WEFT_OK && (all.number < 1 || all.number > WEFT_MAX_RANKS))
        return error_set(WEFT_ERR_INVALID, "PMIx says that the job has %u ranks, not 1 to %d",
                         all.number, WEFT_MAX_RANKS);
    *ranks = (int)all.number;
    *local_ranks = (int)local.number;
    return status;
}

/* On the library's thread. */
static void end_fence(int status, void *context)
{
    (void)context;
    if (can_linger)
        pthread_setspecific(lingers, &lingers);
    atomic_store(&fence_status, status);
}

static weft_status_t begin_fence(int rank, char *text)
{
    static const px_option_t collect = {PX_KEY_COLLECT, .value = {PX_TYPE_BOOL, .flag = true}};
    weft_status_t status = WEFT_OK;
    if (rank == 0)
        status =
            check(pmix.put(PX_SCOPE_GLOBAL, KEY, &(px_value_t){PX_TYPE_STRING, .string = text}),
                  "PMIx_Put");
    if (status == WEFT_OK)
        status = check(pmix.commit(), "PMIx_Commit");
    if (status != WEFT_OK)
        return status;
    atomic_store(&fence_status, FENCE_PENDING);
    int begun = pmix.begin_fence(NULL, 0, &collect, 1, end_fence, NULL);
    if (begun != PX_SUCCESS)
        atomic_store(&fence_status, begun == PX_DONE_AT_ONCE ? PX_SUCCESS : begun);
    return WEFT_OK;
}

static weft_status_t receive(char text[COURIER_TEXT_BYTES])
{
    px_value_t value = {0};
    weft_status_t status = get(fence_self, 0, KEY, PX_TYPE_STRING, &value);
    if (status != WEFT_OK)
        return status;
    snprintf(text, COURIER_TEXT_BYTES, "%s", value.string ? value.string : "");
    free(value.string);
    return WEFT_OK;
}

static weft_status_t broadcast(int rank, char text[COURIER_TEXT_BYTES], double deadline)
{
    weft_status_t status = in_fence ? WEFT_OK : begin_use(&fence_self, false);
    if (status != WEFT_OK)
        return status;
    if (!in_fence)
        status = begin_fence(rank, text);
    in_fence = true;
    while (status == WEFT_OK && atomic_load(&fence_status) == FENCE_PENDING) {
        if (clock_now() >= deadline)
            return WEFT_ERR_TIMEOUT;
        usleep(POLL_MICROSECONDS);
    }
    in_fence = false;
    if (status == WEFT_OK)
        status = check(atomic_load(&fence_status), "PMIx_Fence");
    if (status == WEFT_OK && rank != 0)
        status = receive(text);
    pmix.finalize(NULL, 0);
    if (!must_stay_connected())
        disconnect();
    return status;
}

const courier_t pmix_courier = {prepare, broadcast};
