/* The process's one exporter: its start, its lock, and the thread that tends it.
 *
 * NCCL calls only while it has a request pending, but a plugin may then still owe the peer a
 * receipt, and a connection may be on its way. The thread moves those on. */
#include "exporter.h"

#include "background.h"
#include "clock.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define READ_LINES_SECONDS 0.1
#define SHORTEST_NAP_MICROSECONDS 1000
#define LONGEST_NAP_MICROSECONDS 16000

exporter_t exporter;

static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static nccl_logger_t *nccl_log;
static bool started, exiting;

static void say_list(int level, const char *format, va_list arguments)
{
    char text[2 * CAUSE_BYTES];
    vsnprintf(text, sizeof(text), format, arguments);
    if (nccl_log)
        nccl_log(level, NCCL_TOPIC_INIT | NCCL_TOPIC_NET, "weft", 0, "NET/weft: %s", text);
}

void say(int level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_list(level, format, arguments);
    va_end(arguments);
}

nccl_result_t refuse(nccl_result_t result, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_list(NCCL_LEVEL_WARN, format, arguments);
    va_end(arguments);
    return result;
}

/* A sound link's line only ever brings its end, so it is read seldom. */
static void tend_links(void)
{
    bool all = exporter.now - exporter.lines_read_at >= READ_LINES_SECONDS;
    if (all)
        exporter.lines_read_at = exporter.now;
    listeners_serve();
    for (link_t *link = TAILQ_FIRST(&exporter.links), *next; link; link = next) {
        next = TAILQ_NEXT(link, list);
        if (dial_is_forgotten(link))
            link_destroy(link);
        else if (all || link->phase != PHASE_OPEN || link->result != NCCL_OK)
            link_advance(link);
    }
}

bool exporter_pump(void)
{
    bool moved = false;
    for (int i = 0; i < exporter.plugin_count; i++)
        if (exporter.plugins[i].endpoints)
            moved |= exporter.plugins[i].net.progress(exporter.plugins[i].state);
    transfer_send_receipts();

    double now = clock_coarse();
    if (now > exporter.now) {
        exporter.now = now;
        tend_links();
    }
    return moved;
}

static void *tend(void *unused)
{
    useconds_t nap = SHORTEST_NAP_MICROSECONDS;
    for (bool stop = false; !stop;) {
        usleep(nap);
        nap = nap < LONGEST_NAP_MICROSECONDS ? 2 * nap : nap;
        if (pthread_mutex_trylock(&lock) != 0)
            continue;
        stop = exiting;
        if (!stop && exporter_pump())
            nap = SHORTEST_NAP_MICROSECONDS;
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

static nccl_result_t start_thread(void)
{
    pthread_t thread;
    if (!background_spawn(&thread, "weft-nccl", tend, NULL))
        return refuse(NCCL_SYSTEM_ERROR, "cannot start a thread: %m");
    pthread_detach(thread);
    return NCCL_OK;
}

/* Segments are reached through /proc, so a host is a kernel and a PID namespace. */
static nccl_result_t name_host(char *name, size_t capacity)
{
    char boot[37] = "";
    struct stat space;
    int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    bool known =
        fd >= 0 && read(fd, boot, sizeof(boot) - 1) > 0 && !stat("/proc/self/ns/pid", &space);
    nccl_result_t result = NCCL_OK;
    if (known)
        snprintf(name, capacity, "%s %ju %s", boot, (uintmax_t)space.st_ino,
                 setting("WEFT_HOST_ID")->text);
    else
        result = refuse(NCCL_SYSTEM_ERROR, "cannot identify this host through /proc: %m");
    if (fd >= 0)
        close(fd);
    return result;
}

static nccl_result_t describe_job(void)
{
    const weft_value_t *filter = setting("WEFT_SOCKET_IFNAME");
    char why[INET_WHY_BYTES];
    if (!inet_list(filter->text, "", false, &exporter.addresses, why))
        return refuse(NCCL_SYSTEM_ERROR, "%s; see WEFT_SOCKET_IFNAME", why);
    exporter.job = (weft_job_t){sizeof(weft_job_t), getpid() % PRETENDED_RANKS, PRETENDED_RANKS,
                                inet_only_loopback(&exporter.addresses), .preferred_address = ""};
    exporter.introduction.rank = (uint32_t)exporter.job.rank;
    return name_host(exporter.introduction.host, sizeof(exporter.introduction.host));
}

/* The parent's links are not the child's to touch. It may start afresh. */
static void in_child(void)
{
    lock = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
    started = false;
    lines_drop_in_child();
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, in_child);
}

/* Keeps the thread out of libraries whose destructors are about to run. */
__attribute__((destructor)) static void at_exit(void)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec++;
    if (pthread_mutex_timedlock(&lock, &deadline) == 0) {
        exiting = true;
        pthread_mutex_unlock(&lock);
    }
}

static nccl_result_t start(void)
{
    exporter = (exporter_t){.door = -1};
    TAILQ_INIT(&exporter.listeners);
    TAILQ_INIT(&exporter.callers);
    TAILQ_INIT(&exporter.links);
    TAILQ_INIT(&exporter.receipts_due);
    TAILQ_INIT(&exporter.regions);
    nccl_result_t result = survey();
    if (result == NCCL_OK)
        result = describe_job();
    if (result == NCCL_OK)
        result = plugins_open();
    if (result == NCCL_OK)
        result = start_thread();
    if (result != NCCL_OK)
        survey_discard();
    started = result == NCCL_OK;
    return result;
}

nccl_result_t exporter_enter(nccl_logger_t *logger)
{
    /* The lock refuses only the thread that holds it. */
    if (pthread_mutex_lock(&lock) != 0) {
        if (logger)
            logger(NCCL_LEVEL_WARN, NCCL_TOPIC_NET, "weft", 0,
                   "NET/weft: it would offer itself; name another plugin in WEFT_NCCL_OFFER");
        return NCCL_BAD_USAGE;
    }
    if (logger)
        nccl_log = logger;
    nccl_result_t result = started ? NCCL_OK : start();
    return result == NCCL_OK ? NCCL_OK : exporter_leave(result);
}

nccl_result_t exporter_leave(nccl_result_t result)
{
    pthread_mutex_unlock(&lock);
    return result;
}
