/* Has another thread's fork wait while a vendor's library is halfway through a change. A child that
 * calls exit runs that library's destructors, which crash on half-made state. */
#ifndef WEFT_SUPPORT_FORK_GUARD_H
#define WEFT_SUPPORT_FORK_GUARD_H

#include <stdbool.h>

/* Guards may nest. Give the result to fork_guard_end. */
bool fork_guard_begin(void);
void fork_guard_end(bool guarded);

#endif
