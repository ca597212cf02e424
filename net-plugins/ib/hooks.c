#include "hooks.h"

const verbs_hooks_t verbs_hooks = {.name = "ib", .score = 100, .queue_pairs = 1};
