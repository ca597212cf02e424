#include "suites.h"

int main(int argc, char **argv)
{
    return test_main(argc, argv, conformance_suite.cases, conformance_suite.count, true);
}
