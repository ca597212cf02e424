#include "recorder/json.h"

#include <inttypes.h>
#include <stdbool.h>
#include <string.h>

/* The length of the character of several bytes at `text`, or 0 if it is malformed, overlong, a
 * surrogate or past U+10FFFF. */
static size_t utf8_length(const unsigned char *text)
{
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    if (text[0] < 0xc0 || text[0] >= 0xf8)
        return 0;
    size_t length = text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;
    uint32_t code = text[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3fU);
    }
    return code >= least[length] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? length
                                                                                         : 0;
}

void json_string(FILE *out, const char *text)
{
    fputc('"', out);
    for (const unsigned char *at = (const unsigned char *)(text ? text : ""); *at;) {
        size_t length = *at < 0x80 ? 1 : utf8_length(at);
        if (length == 0)
            fputs("\\ufffd", out);
        else if (*at == '"' || *at == '\\')
            fprintf(out, "\\%c", *at);
        else if (*at < ' ' || *at == 0x7f)
            fprintf(out, "\\u%04x", *at);
        else
            fwrite(at, 1, length, out);
        at += length ? length : 1;
    }
    fputc('"', out);
}

void json_decimal(FILE *out, int64_t thousandths)
{
    uint64_t magnitude = thousandths < 0 ? -(uint64_t)thousandths : (uint64_t)thousandths;
    fprintf(out, "%s%" PRIu64 ".%03" PRIu64, thousandths < 0 ? "-" : "", magnitude / 1000,
            magnitude % 1000);
}

static void json_collective(FILE *out, const weft_record_t *record)
{
    fprintf(out, ",\"sequence\":%" PRIu64 ",\"count\":%" PRIu64 ",\"type\":\"%s\"",
            record->sequence, record->count, weft_type_name(record->type));
    if (strstr(record->operation, "reduce"))
        fprintf(out, ",\"op\":\"%s\"", weft_op_name(record->op));
    if (record->peer >= 0)
        fprintf(out, ",\"root\":%d", record->peer);
    fputs(",\"plugin\":", out);
    json_string(out, record->plugin);
    fputs(",\"algorithm\":", out);
    json_string(out, record->algorithm);
}

void json_record(FILE *out, const weft_record_t *record)
{
    fputs("\"operation\":", out);
    json_string(out, record->operation);
    fprintf(out, ",\"status\":\"%s\"", weft_status_name(record->status));
    if (record->sequence)
        json_collective(out, record);
    else
        fprintf(out, ",\"bytes\":%" PRIu64 ",\"peer\":%d,\"tag\":%d", record->count, record->peer,
                record->tag);
}
