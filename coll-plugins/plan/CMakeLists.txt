weft_add_library(weft_plan
  SOURCES plan.c patterns.c ring.c doubling.c tree.c bruck.c pairwise.c uneven.c recipe.c executor.c
  LIBRARIES weft_inline weft_reduce)
