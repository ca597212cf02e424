/* Words and numbers as people and spreadsheets write them. Nothing here depends on the locale. */
#ifndef WEFT_TABLE_CELLS_H
#define WEFT_TABLE_CELLS_H

#include <stdbool.h>
#include <stdint.h>

#define WORD_BYTES 96

typedef struct word {
    char text[WORD_BYTES];
} word_t;

/* The cell in lower case, with no spaces or quotes. One between two digits becomes an apostrophe. A
 * cell that is too long ends in "?", and so is no name or number. */
word_t cell_word(const char *cell);
/* Compares as words, and ignores the punctuation within names: "All-Reduce" is "allreduce". */
bool cell_is(const char *cell, const char *name);

typedef enum number_verdict {
    NUMBER_GOOD,
    NUMBER_BAD,
    NUMBER_AMBIGUOUS /* its point or comma may be a decimal mark, or may separate thousands */
} number_verdict_t;

/* A whole number from 0 to 2^50. A size may have a unit. */
number_verdict_t cell_number(const char *cell, bool is_size, uint64_t *number);
/* Such as "64 KiB": exact, and text to a spreadsheet, which so never rounds it. */
word_t cell_of_size(uint64_t bytes);

#endif
