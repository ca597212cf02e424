/* Makes the program's forks wait while a vendor's library sets itself up. A child runs that
 * library's destructors at exit, and would find it half made, or its lock held for ever. */
#ifndef WEFT_SUPPORT_FORK_GUARD_H
#define WEFT_SUPPORT_FORK_GUARD_H

/* Each shared object has a guard of its own. Hold only one at a time. */
void fork_guard_enter(void);
void fork_guard_leave(void);

#endif
