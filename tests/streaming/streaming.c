/* The copies of support/, at every alignment: all bytes arrive, and none beside them changes. */
#include "streaming.h"
#include "copy.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define LONGEST 40000
#define MARGIN 128
#define UNTOUCHED 0xee

static void check_copies(void (*copy)(void *, const void *, size_t), size_t longest)
{
    static uint8_t source[LONGEST + MARGIN], target[LONGEST + 2 * MARGIN], wanted[sizeof target];
    for (size_t i = 0; i < sizeof source; i++)
        source[i] = (uint8_t)(i % 233);
    for (size_t bytes = 0; bytes <= longest; bytes += 1 + bytes / 200 * 67) {
        for (size_t shift = 0; shift < 64; shift++) {
            const uint8_t *from = source + shift * 7 % 64;
            size_t watched = bytes + 2 * MARGIN, at = MARGIN / 2 + shift;
            memset(wanted, UNTOUCHED, watched);
            memset(target, UNTOUCHED, watched);
            memcpy(wanted + at, from, bytes);
            copy(target + at, from, bytes);
            assert_int_equal(memcmp(target, wanted, watched), 0);
        }
    }
}

/* One copy in 16 is a sample, so with 17 votes in turn every vote meets one. */
static void copy_with_any_votes(void *to, const void *from, size_t bytes)
{
    static copier_t copier;
    static int turn;
    copier.votes = turn++ % 17 - 8;
    copy_to_slot(&copier, to, from, bytes);
}

static void copies_are_exact(void **state)
{
    (void)state;
    check_copies(copy_short, SHORT_COPY_BYTES);
    check_copies(copy_streaming, LONGEST);
    check_copies(copy_with_any_votes, LONGEST);
}

static void slots_hold_their_bytes_and_drift(void **state)
{
    (void)state;
    for (size_t bytes = 1; bytes < LONGEST; bytes++) {
        size_t room = drifting_slot_bytes(bytes, 64);
        assert_in_range(room, bytes, bytes + 191);
        assert_true(room % 64 == 0 && room % 4096 != 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(copies_are_exact),
                                       cmocka_unit_test(slots_hold_their_bytes_and_drift)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
