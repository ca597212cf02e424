#include "suites.h"

int main(int argc, char **argv)
{
    return test_main(argc, argv, rma_suite.cases, rma_suite.count, true);
}
