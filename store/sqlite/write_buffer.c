#include "store/sqlite/write_buffer.h"

#include <assert.h>
#include <string.h>

int write_buffer_add(struct write_buffer *buffer, sqlite3_file *file, const void *bytes, int size,
                     int64_t offset)
{
    assert(size <= WRITE_BUFFER_BYTES); /* no page is over 64 KiB */
    if (offset != buffer->offset + buffer->size || size > WRITE_BUFFER_BYTES - buffer->size) {
        int status = write_buffer_flush(buffer, file);
        if (status != SQLITE_OK)
            return status;
        buffer->offset = offset;
    }
    memcpy(buffer->bytes + buffer->size, bytes, (size_t)size);
    buffer->size += size;
    return SQLITE_OK;
}

int write_buffer_flush(struct write_buffer *buffer, sqlite3_file *file)
{
    if (buffer->size == 0)
        return SQLITE_OK;

    int status = file->pMethods->xWrite(file, buffer->bytes, buffer->size, buffer->offset);
    if (status == SQLITE_OK)
        write_buffer_clear(buffer);
    return status;
}

void write_buffer_clear(struct write_buffer *buffer)
{
    buffer->size = 0;
}
