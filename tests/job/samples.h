/* Copies of sample_plugin.c under names that shape them. A failure ends the process. */
#ifndef WEFT_TESTS_SAMPLES_H
#define WEFT_TESTS_SAMPLES_H

/* Makes the folder if need be. Returns the copy's path, which lasts until the next call. */
const char *samples_copy(const char *from, const char *folder, const char *file);
/* `plugins` is like "net-a coll-b", and gives weft-net-a.so and weft-coll-b.so. */
void samples_install(const char *folder, const char *plugins);

#endif
