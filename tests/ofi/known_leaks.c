/* The TCP provider of libfabric 1.17 leaks some hundred bytes for each connection. */
#include <sanitizer/lsan_interface.h>

#define HOOK __attribute__((weak, visibility("default")))

HOOK const char *__lsan_default_suppressions(void)
{
    return "leak:libfabric.so\n";
}

HOOK const char *__lsan_default_options(void)
{
    return "print_suppressions=0";
}
