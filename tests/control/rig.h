/* Playing one end of a control connection by hand. */
#ifndef WEFT_TEST_CONTROL_RIG_H
#define WEFT_TEST_CONTROL_RIG_H

#include "handshake.h"

credentials_t rig_credentials(const char *secret, uint32_t version, int rank, int ranks);
/* Runs the handshake to its end on a connected socket; HANDSHAKE_MORE if the other end hung up.
 * While it waits it calls `idle`, unless that is NULL. */
handshake_result_t rig_shake_hands(int fd, const credentials_t *credentials, bool dialler,
                                   void (*idle)(void));

#endif
