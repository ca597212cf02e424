/* Version 1 of the PMI wire protocol: lines of "cmd=NAME key=value ..." on the socket PMI_FD, each
 * with one line in answer. The program's MPI may use the same socket before and after, so weft
 * reads nothing beyond its own answers, and says "finalize", which closes it, only at exit. */
#include "launchers.h"

#include "base/error.h"
#include "clock.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define KEY "weft-ticket"
#define LINE_BYTES 1024
#define SPACE_NAME_BYTES 256
#define ANSWER_SECONDS 30.0 /* for what does not depend on other ranks */
#define FAREWELL_SECONDS 1.0

static struct {
    int fd;
    ino_t inode;
    pid_t client; /* 0 until the launcher takes this process for one */
    bool in_barrier, exit_is_clean;
    char space[SPACE_NAME_BYTES];
    char line[LINE_BYTES];
    size_t received;
} pmi;

static weft_status_t refuse(const char *what)
{
    return error_set(WEFT_ERR_SYSTEM,
                     "the launcher's socket PMI_FD=%d %s; it serves one program a rank, until "
                     "MPI_Finalize, and a wrapper must leave it open. To do without it, set "
                     "WEFT_ROOT to a host:port of rank 0",
                     pmi.fd, what);
}

/* Once MPI has closed it, its number may be any other file's. The launcher's is half of a pair that
 * another process made. */
static bool is_launchers_socket(int fd, ino_t *inode)
{
    struct sockaddr peer = {0};
    struct ucred maker;
    struct stat about;
    socklen_t peer_bytes = sizeof(peer), maker_bytes = sizeof(maker);
    if (getpeername(fd, &peer, &peer_bytes) != 0 || peer.sa_family != AF_UNIX ||
        peer_bytes != sizeof(peer.sa_family) ||
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &maker, &maker_bytes) != 0 ||
        maker.pid == getpid() || fstat(fd, &about) != 0)
        return false;
    *inode = about.st_ino;
    return true;
}

static bool is_still_open(void)
{
    ino_t inode;
    return is_launchers_socket(pmi.fd, &inode) && inode == pmi.inode;
}

static span_t field(const char *name)
{
    size_t length = strlen(name);
    for (span_t rest = span_of(pmi.line), word; span_next(&rest, " ", &word);)
        if (span_starts(word, name) && word.at[length] == '=')
            return span_after(word, length + 1);
    return span_of("");
}

static weft_status_t await(const char *answer, double deadline)
{
    for (char letter = 0; letter != '\n';) {
        ssize_t bytes = recv(pmi.fd, &letter, 1, MSG_DONTWAIT);
        if (bytes == 0 || (bytes < 0 && errno != EAGAIN && errno != EINTR))
            return refuse("has been closed");
        if (bytes > 0 && pmi.received == sizeof(pmi.line))
            return refuse("brought a line that is too long");
        if (bytes > 0)
            pmi.line[pmi.received++] = letter;
        else if (clock_now() >= deadline)
            return WEFT_ERR_TIMEOUT;
        else
            poll(&(struct pollfd){pmi.fd, POLLIN}, 1,
                 (int)ceil(1e3 * fmax(fmin(deadline - clock_now(), 1), 0)));
    }
    pmi.line[pmi.received - 1] = '\0';
    pmi.received = 0;
    if (span_is(field("cmd"), answer) && (field("rc").length == 0 || span_is(field("rc"), "0")))
        return WEFT_OK;
    char what[64];
    snprintf(what, sizeof(what), "did not bring a good %s", answer);
    return refuse(what);
}

static weft_status_t say(const char *line)
{
    for (size_t sent = 0, length = strlen(line); sent < length;) {
        ssize_t bytes = send(pmi.fd, line + sent, length - sent, MSG_NOSIGNAL);
        if (bytes < 0 && errno != EINTR)
            return refuse("has been closed");
        sent += bytes > 0 ? (size_t)bytes : 0;
    }
    return WEFT_OK;
}

static weft_status_t ask(const char *line, const char *answer, double seconds)
{
    weft_status_t status = say(line);
    if (status == WEFT_OK)
        status = await(answer, clock_now() + seconds);
    return status == WEFT_ERR_TIMEOUT ? refuse("brings no answer") : status;
}

static void note_exit(int code, void *context)
{
    (void)context;
    pmi.exit_is_clean = code == 0;
}

/* The launcher ends the job when a client exits without this, as it should after a failure. A
 * destructor runs after the exit handlers, from which a program may call MPI_Finalize. */
__attribute__((destructor)) static void say_farewell(void)
{
    if (pmi.client == getpid() && pmi.exit_is_clean && !pmi.in_barrier && is_still_open())
        ask("cmd=finalize\n", "finalize_ack", FAREWELL_SECONDS);
}

static weft_status_t enter_barrier(int rank, const char *text)
{
    weft_status_t status = launch_number("PMI_FD", 0, INT_MAX, &pmi.fd);
    if (status != WEFT_OK)
        return status;
    if (!is_launchers_socket(pmi.fd, &pmi.inode))
        return refuse("is not open");
    status = ask("cmd=init pmi_version=1 pmi_subversion=1\n", "response_to_init", ANSWER_SECONDS);
    if (status != WEFT_OK)
        return status;
    if (!pmi.client)
        on_exit(note_exit, NULL);
    pmi.client = getpid();
    status = ask("cmd=get_my_kvsname\n", "my_kvsname", ANSWER_SECONDS);
    snprintf(pmi.space, sizeof(pmi.space), "%.*s", SPAN_ARGS(field("kvsname")));
    if (status == WEFT_OK && rank == 0) {
        char line[2 * LINE_BYTES];
        snprintf(line, sizeof(line), "cmd=put kvsname=%s key=" KEY " value=%s\n", pmi.space, text);
        status = ask(line, "put_result", ANSWER_SECONDS);
    }
    return status == WEFT_OK ? say("cmd=barrier_in\n") : status;
}

static weft_status_t broadcast(int rank, char text[COURIER_TEXT_BYTES], double deadline)
{
    weft_status_t status = !pmi.in_barrier   ? enter_barrier(rank, text)
                           : is_still_open() ? WEFT_OK
                                             : refuse("is not open");
    if (status == WEFT_OK)
        status = await("barrier_out", deadline);
    pmi.in_barrier = status == WEFT_ERR_TIMEOUT;
    if (status != WEFT_OK || rank == 0)
        return status;
    char line[LINE_BYTES];
    snprintf(line, sizeof(line), "cmd=get kvsname=%s key=" KEY "\n", pmi.space);
    status = ask(line, "get_result", ANSWER_SECONDS);
    if (status == WEFT_OK)
        snprintf(text, COURIER_TEXT_BYTES, "%.*s", SPAN_ARGS(field("value")));
    return status;
}

const courier_t pmi_courier = {.broadcast = broadcast};
