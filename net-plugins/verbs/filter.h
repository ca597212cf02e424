/* Lists of NICs as NCCL_IB_HCA has them: [^][=]NAME[:PORT[:RAIL[:PLANE]]],... */
#ifndef WEFT_VERBS_FILTER_H
#define WEFT_VERBS_FILTER_H

#include <stdbool.h>

#define FILTER_NOT_GIVEN (-1)
#define FILTER_ANY_PORT 0

typedef struct filter_match {
    bool passes;
    int rail, plane;
} filter_match_t;

/* What is wrong with the list, or NULL. The other two functions need a list without fault. */
const char *filter_fault(const char *text);
/* Whether it names NICs to use, rather than none or those to leave out. */
bool filter_selects(const char *text);
/* With FILTER_ANY_PORT, whether some port of the device may pass. */
filter_match_t filter_match(const char *text, const char *device, int port);

#endif
