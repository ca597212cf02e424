/* The TCP connection beside a link. It carries so little that a write never has to wait. */
#include "exporter.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#define MOST_FDS (1 << 20) /* the kernel's default ceiling */

/* A bit for each line's descriptor. A forked child can read it whatever other threads were doing,
 * which spares a fork the wait for the lock. */
static _Atomic uint64_t open_lines[MOST_FDS / 64];

line_t line_of(int fd)
{
    if (fd >= 0 && fd < MOST_FDS)
        open_lines[fd / 64] |= UINT64_C(1) << fd % 64;
    return (line_t){fd};
}

void lines_drop_in_child(void)
{
    for (int word = 0; word < MOST_FDS / 64; word++)
        for (uint64_t bits; (bits = open_lines[word]); open_lines[word] = bits & (bits - 1))
            close(64 * word + __builtin_ctzll(bits));
}

int line_read(line_t *line, void *record, size_t bytes)
{
    while (line->have < bytes) {
        ssize_t got = recv(line->fd, (char *)record + line->have, bytes - line->have, 0);
        if (got == 0)
            errno = ECONNRESET;
        if (got <= 0)
            return errno == EAGAIN || errno == EINTR ? 0 : -1;
        line->have += (size_t)got;
    }
    return 1;
}

bool line_write(const line_t *line, const void *data, size_t bytes)
{
    errno = ENOBUFS;
    return send(line->fd, data, bytes, MSG_NOSIGNAL) == (ssize_t)bytes;
}

bool line_introduce(const line_t *line, const uint8_t token[TOKEN_BYTES])
{
    introduction_t own = exporter.introduction;
    memcpy(own.token, token, TOKEN_BYTES);
    return inet_tune(line->fd, setting("WEFT_PEER_TIMEOUT")->seconds) == 0 &&
           line_write(line, &own, sizeof(own));
}

/* A forked child may hold the socket too. */
void line_close(line_t *line)
{
    if (line->fd >= 0 && line->fd < MOST_FDS)
        open_lines[line->fd / 64] &= ~(UINT64_C(1) << line->fd % 64);
    if (line->fd >= 0) {
        shutdown(line->fd, SHUT_RDWR);
        close(line->fd);
    }
    *line = (line_t){.fd = -1};
}
