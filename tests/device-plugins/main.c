#include "suites.h"

int main(int argc, char **argv)
{
    return test_main(argc, argv, device_suite.cases, device_suite.count, false);
}
