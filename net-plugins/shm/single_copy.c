/* Reading a peer's own memory with process_vm_readv. Nothing here writes to another process.
 *
 * The peer's pid may name another process here: the two may be in different PID namespaces, or the
 * peer may have died and its pid been reused. So each read also fetches, in the same call and thus
 * from the same address space, a random proof that only the peer holds. The handle has only its
 * complement, so that a rank whose own pid is the peer's cannot find it in itself. */
#include "shm.h"

#include <errno.h>
#include <string.h>
#include <sys/uio.h>

/* 0, or an errno value: ESRCH if the pid is not the peer, EFAULT if a range is out of reach. */
static int read_with_proof(const endpoint_t *endpoint, void *to, uint64_t from, size_t bytes)
{
    const handle_t *peer = &endpoint->peer;
    uint64_t proof = peer->token;
    struct iovec local[] = {{&proof, sizeof(proof)}, {to, bytes}};
    struct iovec remote[] = {{(void *)(uintptr_t)peer->proof_address, sizeof(proof)},
                             {(void *)(uintptr_t)from, bytes}};
    ssize_t got = process_vm_readv(peer->pid, local, 2, remote, 2, 0);
    if (got < 0 && errno != EFAULT)
        return errno;
    bool is_peer = proof == ~peer->token;
    explicit_bzero(&proof, sizeof(proof));
    if (!is_peer)
        return ESRCH;
    return (size_t)got == sizeof(proof) + bytes ? 0 : EFAULT;
}

static void give_up(endpoint_t *endpoint, weft_log_level_t level, int error)
{
    const net_t *net = endpoint->net;
    endpoint->single_copy = SINGLE_COPY_OFF;
    errno = error;
    net->host->log(net->job, level,
                   "process_vm_readv cannot read another rank's memory (%m), so shm copies large "
                   "messages twice; " SETTING_SINGLE_COPY "=0 skips the attempt");
}

bool single_copy_usable(endpoint_t *endpoint)
{
    if (endpoint->single_copy == SINGLE_COPY_UNTRIED) {
        /* Containers and Yama refuse as a matter of course, which deserves no warning. */
        int error = read_with_proof(endpoint, NULL, 0, 0);
        if (error)
            give_up(endpoint, WEFT_LOG_INFO, error);
        else
            endpoint->single_copy = SINGLE_COPY_WORKS;
    }
    return endpoint->single_copy == SINGLE_COPY_WORKS;
}

bool single_copy_read(endpoint_t *endpoint, void *to, uint64_t from, size_t bytes)
{
    if (endpoint->single_copy != SINGLE_COPY_WORKS)
        return false;
    int error = read_with_proof(endpoint, to, from, bytes);
    /* A buffer that the kernel cannot pin says nothing about the next one. A peer that has gone is
     * the core's to report. */
    if (error && error != EFAULT)
        give_up(endpoint, error == ESRCH ? WEFT_LOG_INFO : WEFT_LOG_WARN, error);
    return error == 0;
}
