/* Writing and reading control messages: little-endian, with every length checked. A cursor that
 * overruns is marked `bad` and gives zeros, so callers check once, at the end. */
#ifndef WEFT_CORE_WIRE_H
#define WEFT_CORE_WIRE_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Covers everything that one core says to another. Ranks with different values do not meet. */
#ifndef WIRE_VERSION
#define WIRE_VERSION 1
#endif

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers travel as they are stored");

typedef struct wire_writer {
    uint8_t *data;
    size_t capacity, length;
    bool bad;
} wire_writer_t;

typedef struct wire_reader {
    const uint8_t *data;
    size_t left;
    bool bad;
} wire_reader_t;

static inline void wire_put(wire_writer_t *out, const void *data, size_t bytes)
{
    if (out->bad || bytes > out->capacity - out->length) {
        out->bad = true;
    } else if (bytes) {
        memcpy(out->data + out->length, data, bytes);
        out->length += bytes;
    }
}

static inline void wire_put_u32(wire_writer_t *out, uint32_t value)
{
    wire_put(out, &value, sizeof(value));
}

static inline void wire_put_u64(wire_writer_t *out, uint64_t value)
{
    wire_put(out, &value, sizeof(value));
}

static inline void wire_put_text(wire_writer_t *out, const char *text)
{
    size_t length = strlen(text);
    wire_put_u32(out, (uint32_t)length);
    wire_put(out, text, length);
}

/* The next `bytes` in place, or NULL. */
static inline const uint8_t *wire_take(wire_reader_t *in, size_t bytes)
{
    if (in->bad || bytes > in->left) {
        in->bad = true;
        return NULL;
    }
    const uint8_t *data = in->data;
    in->data += bytes;
    in->left -= bytes;
    return data;
}

static inline void wire_get(wire_reader_t *in, void *into, size_t bytes)
{
    const uint8_t *data = wire_take(in, bytes);
    if (data)
        memcpy(into, data, bytes);
    else
        memset(into, 0, bytes);
}

static inline uint32_t wire_get_u32(wire_reader_t *in)
{
    uint32_t value;
    wire_get(in, &value, sizeof(value));
    return value;
}

static inline uint64_t wire_get_u64(wire_reader_t *in)
{
    uint64_t value;
    wire_get(in, &value, sizeof(value));
    return value;
}

/* A number below `limit`, such as a rank. */
static inline int wire_get_index(wire_reader_t *in, int limit)
{
    uint32_t value = wire_get_u32(in);
    if (value < (uint32_t)limit)
        return (int)value;
    in->bad = true;
    return 0;
}

/* Always terminated. Control characters become '?', since the text may reach a terminal. */
static inline void wire_get_text(wire_reader_t *in, char *text, size_t capacity)
{
    size_t length = wire_get_u32(in);
    if (length >= capacity)
        in->bad = true;
    const uint8_t *data = wire_take(in, length);
    if (!data)
        length = 0;
    for (size_t i = 0; i < length; i++)
        text[i] = (char)(data[i] < ' ' || data[i] == 0x7f ? '?' : data[i]);
    text[length] = '\0';
}

#endif
