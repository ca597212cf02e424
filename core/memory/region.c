#include "base/error.h"
#include "descriptors.h"
#include "shared.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define MADVISE_COLLAPSE 25 /* Linux 6.1 */

/* On a huge page's boundary, or none of its pages could be one. */
static int map_all(region_t *region, int fd, size_t bytes)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), mapped = (bytes + page - 1) / page * page;
    size_t slack = bytes >= HUGE_PAGE_BYTES ? HUGE_PAGE_BYTES : 0;
    char *room = mmap(NULL, mapped + slack, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return errno;
    size_t before = slack ? -(uintptr_t)room % slack : 0;
    uint8_t *base =
        mmap(room + before, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0);
    if (base == MAP_FAILED) {
        int error = errno;
        munmap(room, mapped + slack);
        return error;
    }
    if (before)
        munmap(room, before);
    if (slack)
        munmap(base + mapped, slack - before);
    region->base = base;
    region->bytes = bytes;
    return 0;
}

int region_create(region_t *region, size_t bytes)
{
    *region = (region_t){.fd = -1};
    /* Going past this limit raises SIGXFSZ. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes > limit.rlim_cur)
        return EFBIG;
    region->fd = private_fd(memfd_create("weft", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    bool sized = region->fd >= 0 && ftruncate(region->fd, (off_t)bytes) == 0 &&
                 fcntl(region->fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0;
    int error = sized ? map_all(region, region->fd, bytes) : errno;
    if (error)
        region_close_fd(region);
    return error;
}

int region_map(region_t *region, int fd)
{
    *region = (region_t){.fd = -1};
    /* The kernel drops a passed descriptor for which there is no room. */
    if (fd < 0)
        return EMFILE;
    struct stat file;
    int seals = fcntl(fd, F_GET_SEALS);
    if (seals < 0 || fstat(fd, &file))
        return errno;
    /* Without the seal its owner could shrink it, and this process would get SIGBUS. */
    return seals & F_SEAL_SHRINK ? map_all(region, fd, (size_t)file.st_size) : EPERM;
}

void region_use_huge_pages(char *start, size_t bytes)
{
    /* The kernel leaves alone a range in which no page exists yet. */
    for (; bytes >= HUGE_PAGE_BYTES; start += HUGE_PAGE_BYTES, bytes -= HUGE_PAGE_BYTES) {
        *(volatile char *)start = 0;
        if (madvise(start, HUGE_PAGE_BYTES, MADVISE_COLLAPSE))
            return;
    }
}

void region_close_fd(region_t *region)
{
    if (region->fd >= 0)
        close(region->fd);
    region->fd = -1;
}

void region_release(region_t *region)
{
    region_close_fd(region);
    if (region->base)
        munmap(region->base, region->bytes);
    region->base = NULL;
}

weft_status_t region_report(int error, size_t bytes)
{
    const char *remedy = error == EFBIG    ? "; raise the limit on file size (ulimit -f)"
                         : error == ENOMEM ? "; raise the limit on address space (ulimit -v)"
                                           : "";
    errno = error;
    return error_note(error == ENOMEM ? WEFT_ERR_NO_MEMORY : WEFT_ERR_SYSTEM,
                      "could not share %zu bytes of memory: %m%s", bytes, remedy);
}
