/* No bytes prove a stranger. The first byte picks the side and the size of the pieces. */
#include "fuzz.h"
#include "rig.h"

#include <sodium.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0 || sodium_init() < 0)
        return 0;
    credentials_t credentials = rig_credentials("sesame", 1, 1, 4);
    handshake_t handshake;
    handshake_result_t result = HANDSHAKE_MORE;
    size_t piece = 1 + data[0] / 2U;

    handshake_begin(&handshake, &credentials, data[0] & 1);
    for (size_t at = 1; at < size && result <= HANDSHAKE_GREETED;) {
        size_t bytes = size - at < piece ? size - at : piece;
        if (bytes > handshake_wants(&handshake))
            bytes = handshake_wants(&handshake);
        result = handshake_feed(&handshake, data + at, bytes);
        at += bytes;
        bool leaks_a_proof =
            !handshake.dialler && !sodium_is_zero(handshake.output, handshake.output_bytes);
        if (bytes == 0 || result == HANDSHAKE_PROVED || leaks_a_proof)
            abort();
    }
    return 0;
}
