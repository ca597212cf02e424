/* Keeps libfabric's signal handlers, threads and descriptors out of the program's way. */
#include "ofi.h"

#include <dirent.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

int descriptors_search(bool (*visit)(int fd, void *context), void *context)
{
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        return -errno;
    bool found = false;
    for (const struct dirent *entry; !found && (entry = readdir(folder));)
        found = entry->d_name[0] != '.' && visit((int)strtol(entry->d_name, NULL, 10), context);
    closedir(folder);
    return found ? 0 : -FI_ENOENT;
}

static bool note_if_inheritable(int fd, void *context)
{
    manners_t *manners = context;

    if (fcntl(fd, F_GETFD) != 0)
        return false;
    int *grown = realloc(manners->inheritable, (manners->count + 1) * sizeof(*grown));
    if (!grown)
        return true;
    grown[manners->count++] = fd;
    manners->inheritable = grown;
    return false;
}

/* Files and pipes that appeared meanwhile are another thread's. An epoll set has no file type. */
static bool claim_if_new(int fd, void *context)
{
    const manners_t *manners = context;
    struct stat status;

    if (fcntl(fd, F_GETFD) != 0)
        return false;
    for (size_t i = 0; i < manners->count; i++)
        if (manners->inheritable[i] == fd)
            return false;
    if (!fstat(fd, &status) && (S_ISSOCK(status.st_mode) || !(status.st_mode & S_IFMT)))
        fcntl(fd, F_SETFD, FD_CLOEXEC);
    return false;
}

/* Any other handler is one that a thread of the program has just set. Providers that libfabric
 * loads are called libNAME-fi.so. */
static bool belongs_to_libfabric(void *code)
{
    Dl_info owner;

    if (!dladdr(code, &owner) || !owner.dli_fname)
        return false;
    const char *name = basename(owner.dli_fname);
    return strstr(name, "libfabric") || strstr(name, "-fi.so") || strstr(name, "libpsm") ||
           strstr(name, "libinfinipath");
}

static void restore_handlers(const manners_t *manners)
{
    struct sigaction now;

    for (int number = 1; number < NSIG; number++)
        if (!sigaction(number, NULL, &now) &&
            now.sa_handler != manners->actions[number].sa_handler &&
            belongs_to_libfabric((void *)now.sa_handler))
            sigaction(number, &manners->actions[number], NULL);
}

void manners_begin(manners_t *manners)
{
    sigset_t all;

    *manners = (manners_t){0};
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &manners->mask);
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &manners->actions[number]);
    manners->held = standard_fds_hold();
    manners->listed = descriptors_search(note_if_inheritable, manners) == -FI_ENOENT;
}

void manners_end(manners_t *manners)
{
    standard_fds_release(manners->held);
    if (manners->listed)
        descriptors_search(claim_if_new, manners);
    free(manners->inheritable);
    restore_handlers(manners);
    pthread_sigmask(SIG_SETMASK, &manners->mask, NULL);
}
