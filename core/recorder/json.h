/* The pieces of JSON that traces and dumps share. None depends on the locale. */
#ifndef WEFT_CORE_RECORDER_JSON_H
#define WEFT_CORE_RECORDER_JSON_H

#include <stdio.h>
#include <weft/weft.h>

/* A quoted string, of "" for NULL. Each byte that is not part of valid UTF-8 becomes U+FFFD. */
void json_string(FILE *out, const char *text);
/* `thousandths` / 1000, exactly. */
void json_decimal(FILE *out, int64_t thousandths);
/* The members that describe a call, without braces. Those that mean nothing for it are left out. */
void json_record(FILE *out, const weft_record_t *record);

#endif
