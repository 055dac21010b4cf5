#include "lib/records/reader.h"

#include "lib/base/text.h"
#include "lib/records/format.h"
#include "lib/records/resizes.h"
#include "lib/records/sacct/layout.h"

#include <string.h>
#include <zlib.h>

/* sacct text comes last: given `fields`, it would take almost anything. */
static const Format *const formats[] = {&slurm_json_format, &pbs_format, &sacct_format};

struct Reader {
    FormatSource source;
    GStringChunk *strings;
    const Format *format;
    void *state;
    Resizes *resizes;
    bool is_over;
    char *cause;
};

static const char *keep(Reader *reader, const char *text) {
    return text && *text ? g_string_chunk_insert(reader->strings, text) : NULL;
}

Reader *reader_new(int fd, const ReaderOptions *options) {
    Reader *reader = g_new0(Reader, 1);
    reader->strings = g_string_chunk_new(256);
    reader->resizes = resizes_new();
    reader->source.input = input_new(fd, options->bytes_max);
    reader->source.options = (ReaderOptions){
        .name = keep(reader, options->name),
        .fields = keep(reader, options->fields),
        .delimiter = keep(reader, options->delimiter),
        .zone = options->zone ? g_time_zone_ref(options->zone) : g_time_zone_new_utc(),
    };
    return reader;
}

void reader_free(Reader *reader) {
    if (!reader)
        return;
    if (reader->state)
        reader->format->close(reader->state);
    input_free(reader->source.input);
    g_time_zone_unref(reader->source.options.zone);
    g_string_chunk_free(reader->strings);
    g_hash_table_unref(reader->resizes);
    g_free(reader->cause);
    g_free(reader);
}

int64_t reader_bytes_read(const Reader *reader) {
    return input_bytes_read(reader->source.input);
}

static uint32_t origin_of(Substring head, GTimeZone *zone) {
    const char *name = g_time_zone_get_identifier(zone);
    uLong hash = crc32_z(crc32_z(0, (const Bytef *)head.at, head.length), (const Bytef *)name, strlen(name));
    return hash ? (uint32_t)hash : 1;
}

static bool fail_unknown_format(Substring head, GError **error) {
    if (head.length == 0)
        return fail(error, ERROR_INVALID, "unknown_format", "it is empty");
    if (g_str_has_prefix(head.at, "\xff\xfe") || g_str_has_prefix(head.at, "\xfe\xff"))
        return fail(error, ERROR_INVALID, "unknown_format", "it is UTF-16 text: save it as UTF-8");
    return fail(error, ERROR_INVALID, "unknown_format",
                "it is not sacct text with a header, Slurm JSON or a PBS accounting log, plain or gzipped. "
                "Save a workbook as CSV. For sacct -P text with no header, give its fields. Or export with: "
                "%s",
                SACCT_COMMAND);
}

static bool open_format(Reader *reader, GError **error) {
    FormatSource *source = &reader->source;
    source->head = input_head(source->input);
    source->local_origin = origin_of(source->head, source->options.zone);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (source->options.delimiter && formats[i] != &sacct_format)
            continue;
        reader->format = formats[i];
        reader->state = formats[i]->open(source, error);
        if (reader->state || *error)
            return reader->state != NULL;
    }
    return fail_unknown_format(source->head, error);
}

ReadResult reader_next(Reader *reader, Record *record, GError **error) {
    if (reader->is_over)
        return READ_END;
    g_autoptr(GError) failure = NULL;
    bool is_open = reader->state || open_format(reader, &failure);
    ReadResult result = is_open ? reader->format->next(reader->state, record, &failure) : READ_FAILED;
    record->cause = NULL;
    if (result == READ_RUN) {
        resizes_check(reader->resizes, &record->run);
        resizes_add(reader->resizes, &record->run);
    }
    if (result == READ_REJECTED) {
        g_free(reader->cause);
        record->cause = reader->cause = text_printable(failure->message);
    }
    if (result == READ_RUN || result == READ_REJECTED)
        return result;
    reader->is_over = true;

    /* If the input was cut off, that is the cause, whatever the format reported. */
    const GError *broken = input_error(reader->source.input);
    if (!broken && !failure)
        return READ_END;
    const GError *cause = broken ? broken : failure;
    const char *name = reader->source.options.name;
    g_autofree char *message = g_strdup_printf("%s: %s", name ? name : "the file", cause->message);
    g_autofree char *printable = text_printable(message);
    g_set_error_literal(error, cause->domain, cause->code, printable);
    return READ_FAILED;
}
