#include "rig.h"
#include "suites.h"

#define AS_CASE(name, count) {#name, .job = {.ranks = (count), .main = (name)}},

static const test_case_t cases[] = {DEVICE_CASES(AS_CASE)};

const test_suite_t device_suite = {cases, TEST_COUNT(cases)};
