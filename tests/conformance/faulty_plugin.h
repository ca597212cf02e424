/* How a test steers the faulty plugin: through the environment. */
#ifndef WEFT_TEST_FAULTY_PLUGIN_H
#define WEFT_TEST_FAULTY_PLUGIN_H

typedef enum fault {
    FAULT_REFUSE, /* an open, connect, send or fetch fails at once */
    FAULT_BREAK,  /* a send or fetch never completes, and its endpoint breaks */
    FAULT_DELAY   /* it completes after later ones */
} fault_t;

/* The plugin to wrap, the fault_t, and the operation that it hits, counted from 1. */
#define FAULT_PATH_VARIABLE "TEST_FAULT_PATH"
#define FAULT_NAME_VARIABLE "TEST_FAULT_NAME"
#define FAULT_KIND_VARIABLE "TEST_FAULT_KIND"
#define FAULT_AT_VARIABLE "TEST_FAULT_AT"

#define FAULT_REPORT "the fault has struck" /* on standard error */
#define FAULT_REASON "the test made it fail"

#endif
