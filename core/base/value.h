/* Turning the text of one setting into its value. */
#ifndef WEFT_CORE_JOB_VALUE_H
#define WEFT_CORE_JOB_VALUE_H

#include <weft/plugin/plugin.h>

#define VALUE_WANTED_BYTES 384

/* Sets the numbers of `value` from `text`, which has no surrounding space. Empty text gives zeros.
 * On failure `value` is as it was. */
bool value_parse(const weft_setting_t *row, const char *text, weft_value_t *value);
/* What the row accepts, as in "a whole number from 1 to 8"; returns `wanted`. */
const char *value_wanted(const weft_setting_t *row, char wanted[VALUE_WANTED_BYTES]);
/* "text", "bool", ..., or NULL for a type that this version does not know. */
const char *value_type_name(weft_setting_type_t type);

#endif
