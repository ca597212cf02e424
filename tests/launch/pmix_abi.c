/* weft's declarations of PMIx against the real ones. */
#include "launch/pmix_abi.h"

#include <pmix.h>
#include <setjmp.h>

#include <cmocka.h>

#define SAME_MEMBER(ours, our_member, theirs, their_member)                        \
    (assert_int_equal(offsetof(ours, our_member), offsetof(theirs, their_member)), \
     assert_int_equal(sizeof((ours){0}.our_member), sizeof((theirs){0}.their_member)))

static void layouts_are_the_same(void **state)
{
    (void)state;
    assert_int_equal(sizeof(px_process_t), sizeof(pmix_proc_t));
    SAME_MEMBER(px_process_t, job, pmix_proc_t, nspace);
    SAME_MEMBER(px_process_t, rank, pmix_proc_t, rank);
    assert_int_equal(sizeof(px_value_t), sizeof(pmix_value_t));
    SAME_MEMBER(px_value_t, type, pmix_value_t, type);
    SAME_MEMBER(px_value_t, flag, pmix_value_t, data.flag);
    SAME_MEMBER(px_value_t, number, pmix_value_t, data.uint32);
    SAME_MEMBER(px_value_t, string, pmix_value_t, data.string);
    assert_int_equal(sizeof(px_option_t), sizeof(pmix_info_t));
    SAME_MEMBER(px_option_t, key, pmix_info_t, key);
    SAME_MEMBER(px_option_t, flags, pmix_info_t, flags);
    SAME_MEMBER(px_option_t, value, pmix_info_t, value);
}

static void constants_are_the_same(void **state)
{
    (void)state;
    assert_int_equal(PX_SUCCESS, PMIX_SUCCESS);
    assert_int_equal(PX_DONE_AT_ONCE, PMIX_OPERATION_SUCCEEDED);
    assert_int_equal(PX_WHOLE_JOB, (PMIX_RANK_WILDCARD));
    assert_int_equal(PX_SCOPE_GLOBAL, PMIX_GLOBAL);
    assert_int_equal(PX_TYPE_BOOL, PMIX_BOOL);
    assert_int_equal(PX_TYPE_STRING, PMIX_STRING);
    assert_int_equal(PX_TYPE_INT, PMIX_INT);
    assert_int_equal(PX_TYPE_UINT32, PMIX_UINT32);
    assert_string_equal(PX_KEY_COLLECT, PMIX_COLLECT_DATA);
    assert_string_equal(PX_KEY_TIMEOUT, PMIX_TIMEOUT);
    assert_string_equal(PX_KEY_JOB_SIZE, PMIX_JOB_SIZE);
    assert_string_equal(PX_KEY_LOCAL_SIZE, PMIX_LOCAL_SIZE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(layouts_are_the_same),
                                       cmocka_unit_test(constants_are_the_same)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
