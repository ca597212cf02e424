/* A stand-in for AINIC's provider, over Soft-RoCE. Load it with RTLD_GLOBAL before the plugin. */
#ifndef WEFT_TESTS_VERBS_FAKE_IONIC_H
#define WEFT_TESTS_VERBS_FAKE_IONIC_H

/* The UDMA mask of each queue pair that this process has made, as a digit: 3 is either set. */
const char *fake_ionic_masks(void);

#endif
