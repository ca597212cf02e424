/* Stands in for all that the communicator code sits on: it is rank 1 of 4 on two hosts, its plugins
 * never finish anything, and what it sends goes nowhere. */
#ifndef WEFT_FUZZ_SURROUNDINGS_H
#define WEFT_FUZZ_SURROUNDINGS_H

#include "control/control.h"

#define OWN_RANK 1
#define RANKS 4

/* Queues an event, as the control thread would. */
void surroundings_post(control_event_kind_t kind, int peer, const void *data, size_t bytes);

#endif
