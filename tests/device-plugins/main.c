#include "rig.h"

#define AS_CASE(name, count) {#name, .job = {.ranks = (count), .main = (name)}},

static const test_case_t cases[] = {DEVICE_CASES(AS_CASE)};

TEST_MAIN(cases)
