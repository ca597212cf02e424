/* Descriptors that a library keeps inside someone else's program. */
#ifndef WEFT_SUPPORT_DESCRIPTORS_H
#define WEFT_SUPPORT_DESCRIPTORS_H

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define FIRST_PRIVATE_FD 3

/* Takes a new descriptor, or -1. If the program has closed a standard one and this took its number,
 * whatever the program printed would land in a connection or in shared memory; so it is moved. */
static inline int private_fd(int fd)
{
    if (fd < 0 || fd >= FIRST_PRIVATE_FD)
        return fd;
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, FIRST_PRIVATE_FD), error = errno;
    close(fd);
    errno = error;
    return moved;
}

/* For calls into a library that opens descriptors itself: occupies whichever of 0 to 2 the program
 * has closed, and returns those as bits for standard_fds_release. */
static inline unsigned standard_fds_hold(void)
{
    unsigned held = 0;
    int fd;
    while ((fd = open("/", O_PATH | O_CLOEXEC)) >= 0 && fd < FIRST_PRIVATE_FD)
        held |= 1U << fd;
    if (fd >= 0)
        close(fd);
    return held;
}

static inline void standard_fds_release(unsigned held)
{
    if (!held)
        return;
    int error = errno;
    for (int fd = 0; fd < FIRST_PRIVATE_FD; fd++)
        if (held >> fd & 1)
            close(fd);
    errno = error;
}

#endif
