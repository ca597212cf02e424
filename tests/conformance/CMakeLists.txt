weft_add_conformance_test(conformance
  SOURCES concurrency.c deaths.c large.c main.c messages.c mismatches.c resources.c stalls.c suite.c
          unexpected.c
  LIBRARIES test_trials)
