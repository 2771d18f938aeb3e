#include "store/postgres/result.h"

#include "store/postgres/escape.h"

#include <string.h>

static uint64_t big_endian(const char *bytes, size_t size)
{
    uint64_t value = 0;

    for (size_t i = 0; i < size; i++)
        value = value << 8 | (unsigned char)bytes[i];
    return value;
}

/* What sum() gives. Its 16-bit fields are the count of digits, the first digit's power, the sign,
 * the scale, and then the digits in base 10,000. */
static double read_numeric(const char *bytes)
{
    const size_t digits = big_endian(bytes, 2);
    const int power = (int16_t)big_endian(bytes + 2, 2);
    double value = 0;

    for (size_t i = 0; (int)i <= power; i++)
        value = value * 10000 + (i < digits ? (double)big_endian(bytes + 8 + 2 * i, 2) : 0);
    return big_endian(bytes + 4, 2) ? -value : value;
}

static int64_t saturate(double value)
{
    return value >= 0x1p63 ? INT64_MAX : value > -0x1p63 ? (int64_t)value : INT64_MIN;
}

int64_t result_integer(const PGresult *result, int row, int column)
{
    const char *bytes = PQgetvalue(result, row, column);
    const uint64_t bits = big_endian(bytes, (size_t)PQgetlength(result, row, column));
    double real;

    if (PQgetisnull(result, row, column))
        return 0;
    switch (PQftype(result, column)) {
    case POSTGRES_NUMERIC:
        return saturate(read_numeric(bytes));
    case POSTGRES_FLOAT8:
        memcpy(&real, &bits, sizeof real);
        return saturate(real);
    case POSTGRES_INT4:
        return (int32_t)bits;
    default:
        return (int64_t)bits;
    }
}

static bool copy_field(const PGresult *result, int row, int column, struct arena *arena,
                       enum column_type type, void *field)
{
    if (type == COLUMN_INTEGER || type == COLUMN_TIME) {
        *(int64_t *)field = result_integer(result, row, column);
        return true;
    }
    if (PQgetisnull(result, row, column))
        return true;

    const size_t size = (size_t)PQgetlength(result, row, column);
    char *copy = arena_try_alloc(arena, size + 1);
    if (!copy)
        return false;
    memcpy(copy, PQgetvalue(result, row, column), size + 1); /* libpq ends each value in a NUL */
    if (type == COLUMN_BYTES) {
        *(struct bytes *)field = (struct bytes){copy, size};
    } else {
        escape_undo(copy);
        *(char **)field = copy;
    }
    return true;
}

static bool copy_row(const PGresult *result, int index, struct arena *arena,
                     const struct table *table, char *row)
{
    memset(row, 0, table->row_size);
    for (size_t i = 0; i < table->column_count; i++)
        if (!copy_field(result, index, (int)i, arena, table->columns[i].type,
                        row + table->columns[i].offset))
            return false;
    return true;
}

bool result_copy_rows(const PGresult *result, struct arena *arena, const struct table *table,
                      void **rows, size_t *count, struct error *err)
{
    *count = (size_t)PQntuples(result);
    *rows = *count ? arena_try_alloc(arena, *count * table->row_size) : NULL;
    for (size_t i = 0; i < *count; i++)
        if (!*rows || !copy_row(result, (int)i, arena, table, (char *)*rows + i * table->row_size))
            return FAIL(err, ERR_OVERLOADED,
                        "what is stored does not fit in this request's memory");
    return true;
}
