#include "suites.h"

int main(int argc, char **argv)
{
    return test_main(argc, argv, collectives_suite.cases, collectives_suite.count, false);
}
