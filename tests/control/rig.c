#include "rig.h"

#include <poll.h>
#include <sys/socket.h>

credentials_t rig_credentials(const char *secret, uint32_t version, int rank, int ranks)
{
    credentials_t credentials = {
        .version = version, .rank = (uint32_t)rank, .ranks = (uint32_t)ranks};

    key_from_secret(secret, credentials.key);
    return credentials;
}

handshake_result_t rig_shake_hands(int fd, const credentials_t *credentials, bool dialler,
                                   void (*idle)(void))
{
    handshake_t handshake;
    handshake_result_t result = HANDSHAKE_MORE;
    uint8_t input[HANDSHAKE_MAX_BYTES];

    handshake_begin(&handshake, credentials, dialler);
    for (;;) {
        send(fd, handshake.output, handshake.output_bytes, MSG_NOSIGNAL);
        if (result != HANDSHAKE_MORE && result != HANDSHAKE_GREETED)
            return result;
        while (poll(&(struct pollfd){fd, POLLIN}, 1, idle ? 0 : -1) <= 0)
            if (idle)
                idle();
        ssize_t bytes = recv(fd, input, handshake_wants(&handshake), 0);
        if (bytes <= 0)
            return HANDSHAKE_MORE;
        result = handshake_feed(&handshake, input, (size_t)bytes);
    }
}
