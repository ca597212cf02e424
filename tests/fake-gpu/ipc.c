/* Handles between processes. The opener takes the owner's file from /proc, which Yama and filters
 * on ptrace leave open. */
#include "engine.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct ticket {
    int pid, fd;
    uint64_t inode, file_offset, bytes;
} ticket_t;

static uint64_t inode_of(int fd)
{
    struct stat file;
    return fstat(fd, &file) ? 0 : file.st_ino;
}

int fake_ipc_export(ipc_handle_t *handle, void *base)
{
    ENTER(NEEDS_CONTEXT);
    const region_t *region = region_find(base);
    if (!region || region->kind != KIND_DEVICE)
        return call_end(CODE_INVALID_VALUE);
    ticket_t ticket = {getpid(), region->fd, inode_of(region->fd), region->file_offset,
                       region->bytes};
    memset(handle, 0x5a, sizeof *handle);
    memcpy(handle, &ticket, sizeof ticket);
    return call_end(0);
}

static region_t *import(const ticket_t *ticket)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", ticket->pid, ticket->fd);
    int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    size_t lead = ticket->file_offset % PAGE;
    char *at = inode_of(fd) == ticket->inode ? arena_take(lead + ticket->bytes, PAGE) : NULL;
    if (!at) {
        close(fd);
        return NULL;
    }
    region_t *region = region_add(KIND_IMPORTED, at + lead, ticket->bytes, current_context());
    flock(fd, LOCK_SH); /* which the owner looks for as it frees */
    region->origin = ticket->inode;
    region_back(region, fd, ticket->file_offset);
    return region;
}

int fake_ipc_open(void **base, ipc_handle_t handle, unsigned flags)
{
    ENTER(NEEDS_CONTEXT | UNSAFE_IN_CAPTURE);
    ticket_t ticket;
    memcpy(&ticket, &handle, sizeof ticket);
    if (ticket.pid == getpid())
        return call_end(CODE_INVALID_CONTEXT);
    if (flags != (FAKE_HIP == 5 ? 0 : IPC_ENABLE_PEER) || !ticket.inode ||
        has_fault(TEST_GPU_NO_IPC))
        return call_end(CODE_INVALID_VALUE);
    region_t *region = region_imported(ticket.inode, current_context());
    if (!region && !(region = import(&ticket)))
        return call_end(CODE_INVALID_HANDLE);
    region->opens++;
    engine.counts.ipc_opens++;
    *base = region->base;
    return call_end(0);
}

int fake_ipc_close(void *base)
{
    ENTER(NEEDS_CONTEXT | UNSAFE_IN_CAPTURE);
    wait_for_device();
    region_t *region = region_find(base);
    if (!region || region->kind != KIND_IMPORTED || region->base != base)
        return call_end(CODE_INVALID_VALUE);
    engine.counts.ipc_closes++;
    if (!--region->opens)
        region_remove(region);
    return call_end(0);
}
