/* The suites that weft-check shares with the test programs. Each is a library, in its own folder.
 */
#ifndef WEFT_TEST_SUITES_H
#define WEFT_TEST_SUITES_H

#include "harness.h"

extern const test_suite_t conformance_suite, rma_suite, collectives_suite, device_suite;

#endif
