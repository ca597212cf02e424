#include "judge.h"

#include "harness.h"

#include <stdlib.h>
#include <unistd.h>

void judge_prepare(const char *variable, const char *value)
{
    if (test_shell("command -v python3 >/dev/null") != 0)
        test_skip("python3 is not installed");
    CHECK_EQUAL(chdir(test_directory()), 0);
    CHECK_EQUAL(setenv(variable, value, 1), 0);
}

void judge(const char *verdict)
{
    CHECK_EQUAL(test_shell("python3 -I '%s' %s", JUDGE, verdict), 0);
}
